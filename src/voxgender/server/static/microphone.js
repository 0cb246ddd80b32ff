// Streams the microphone to /v1/stream, and keeps what it sent.

function wavFile(chunks, rate) {
  const size = chunks.reduce((sum, chunk) => sum + chunk.byteLength, 0);
  const words = (...values) => new Uint32Array(values);
  const format = words(16, 0x10001, rate, 2 * rate, 0x100002); // PCM, mono, 16 bits
  const parts = ["RIFF", words(36 + size), "WAVEfmt ", format, "data", words(size), ...chunks];
  return new File(parts, "microphone.wav", { type: "audio/wav" });
}

// Resolves to a function that stops it. `onEnd` gets the recording, however the stream ended.
export async function listen(token, onMessage, onEnd) {
  if (!navigator.mediaDevices) throw new Error("browsers allow it only on localhost or over HTTPS");
  const input = await navigator.mediaDevices.getUserMedia({
    audio: { echoCancellation: false, noiseSuppression: false, autoGainControl: false },
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("static/capture.js");
  const capture = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit",
  });
  const url = new URL(`v1/stream?rate=${context.sampleRate}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  if (token) url.searchParams.set("token", token);
  const socket = new WebSocket(url);
  const chunks = [];
  capture.port.onmessage = ({ data }) => {
    chunks.push(data);
    if (socket.readyState === WebSocket.OPEN) socket.send(data);
  };
  socket.onopen = () => context.createMediaStreamSource(input).connect(capture);
  socket.onmessage = ({ data }) => onMessage(JSON.parse(data));
  socket.onerror = () => onMessage({ type: "error", error: "The server refused the live stream." });
  socket.onclose = () => {
    input.getTracks().forEach((track) => track.stop());
    onEnd(chunks.length ? wavFile(chunks, context.sampleRate) : null);
    context.close();
  };
  return () => socket.close();
}
