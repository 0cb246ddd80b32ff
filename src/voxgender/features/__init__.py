"""Front ends: what each kind of model sees of the audio."""
