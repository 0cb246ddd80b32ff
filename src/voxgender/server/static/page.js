import WaveSurfer from "./vendor/wavesurfer.esm.js";
import { listen } from "./microphone.js";

const WORDS = {
  female: "Sounds female", male: "Sounds male", mixed: "Female and male voices",
  uncertain: "Cannot tell", no_speech: "No speech",
};
const byId = (id) => document.getElementById(id);
const token = () => byId("token")?.value ?? "";
let queue = Promise.resolve();
let stopListening = null;

function confidence({ label, p_female }) {
  if (label !== "female" && label !== "male") return "";
  return `, confidence ${Math.min(99, Math.round(100 * Math.max(p_female, 1 - p_female)))}%`;
}

function complain(message) {
  Object.assign(byId("problem"), { textContent: message, hidden: !message });
}

async function post(path, body, headers = {}) {
  if (token()) headers.Authorization = `Bearer ${token()}`;
  const response = await fetch(path, { method: "POST", body, headers }).catch(() => {
    throw new Error("It could not be sent: it is a folder or too large, or the server is gone.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({})); // a proxy's refusal is not JSON
  const cause = response.status === 413 ? "the file is too large for it" : response.statusText;
  throw new Error(error ?? `The server answered ${response.status}${cause && ": "}${cause}.`);
}

function show(card, file, { prediction, segments, peaks }) {
  const part = (selector) => card.querySelector(selector);
  const seconds = (label) => segments.reduce((sum, s) => sum + (s.label === label) * (s.end - s.start), 0);
  const speech = seconds("female") + seconds("male");
  const spoken = (label) => clock(seconds(label)) + (speech ? ` (${percent(seconds(label) / speech)})` : "");
  const warning = prediction.warning ? ` (${prediction.warning})` : "";
  part(".status").textContent = WORDS[prediction.label] + confidence(prediction) + warning;
  part(".status").classList.add("headline");
  part(".times").textContent =
    `Speaking time: female ${spoken("female")}, male ${spoken("male")}. Music ${clock(seconds("music"))}.`;
  part(".details").hidden = false;

  // The server sends the outline: decoding an hour of audio here would take gigabytes.
  const media = new Audio(URL.createObjectURL(file));
  const wave = WaveSurfer.create({
    container: part(".wave"), media, peaks: [peaks], duration: prediction.duration, height: 80,
    normalize: true, waveColor: "#8a9199", progressColor: "#1b1f23",
  });
  const strip = timelineCanvas(segments);
  part(".wave").after(strip);
  const at = () => Math.max(0, segments.findLastIndex((s) => s.start <= media.currentTime + 0.01));
  const play = () => media.play().catch((error) => {
    if (error.name !== "AbortError") part(".now").textContent = "This browser cannot play this format.";
  });
  const jump = (time) => { wave.setTime(time); play(); };
  const step = (by) => jump((segments[at() + by] ?? segments[at()]).start);
  strip.onclick = (event) => jump(prediction.duration * event.offsetX / strip.clientWidth);
  wave.on("interaction", play);
  wave.on("timeupdate", (time) => {
    part(".now").textContent = `${clock(time)} ${segments[at()].label}${confidence(segments[at()])}`;
  });
  media.onplay = media.onpause = () => { part(".play").textContent = media.paused ? "Play" : "Pause"; };
  part(".play").onclick = () => (media.paused ? play() : media.pause());
  part(".previous").onclick = () => step(-1);
  part(".next").onclick = () => step(1);
  part(".download").onclick = async () => {
    const [option] = part("select").selectedOptions;
    const headers = { "Content-Type": "application/json" };
    try {
      const response = await post(`v1/export?format=${option.value}`, JSON.stringify(segments), headers);
      download(file.name.replace(/\.[^.]*$/, "") + option.dataset.suffix, await response.blob());
    } catch (error) {
      complain(error.message);
    }
  };
}

function analyse(files) {
  const cards = [...files].map((file) => {
    const card = byId("result").content.firstElementChild.cloneNode(true);
    const form = new FormData();
    card.querySelector("h2").textContent = file.name;
    form.append("file", file);
    queue = queue
      .then(() => post("v1/overview", form))
      .then(async (response) => show(card, file, await response.json()))
      .catch((error) => Object.assign(card.querySelector(".status"),
        { textContent: error.message, className: "status problem" }));
    return card;
  });
  byId("results").prepend(...cards);
}

function onLive(message) {
  if (message.type === "error") complain(message.error);
  if (message.type !== "provisional") return;
  byId("live-label").textContent = WORDS[message.label] + confidence(message);
  byId("meter").classList.toggle("empty", message.p_female === null);
  byId("meter").ariaValueNow = message.p_female;
  byId("meter").firstElementChild.style.width = percent(message.p_female ?? 0);
}

function setListening(stop) {
  stopListening = stop;
  byId("live").hidden = !stop;
  byId("live-label").textContent = "Listening…";
  byId("microphone").textContent = stop ? "Stop the microphone" : "Use the microphone";
}

byId("microphone").onclick = async () => {
  if (stopListening) return stopListening();
  complain("");
  setListening(() => {});
  try {
    setListening(await listen(token(), onLive, (file) => {
      setListening(null);
      if (file) analyse([file]);
    }));
  } catch (error) {
    setListening(null);
    complain(`The microphone cannot be used: ${error.message}`);
  }
};
byId("choose").onclick = () => byId("files").click();
byId("files").onchange = ({ target }) => { analyse(target.files); target.value = ""; };
document.ondragover = (event) => { event.preventDefault(); byId("drop").classList.add("over"); };
document.ondragleave = () => byId("drop").classList.remove("over");
document.ondrop = (event) => {
  event.preventDefault();
  document.ondragleave();
  analyse(event.dataTransfer.files);
};
