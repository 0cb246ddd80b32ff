// What the report and the service's page both draw. Text only ever goes in through textContent.

// Top and height of each label's lane, so that a timeline reads without colour too.
const LANES = { female: [0, 0.5], male: [0.5, 0.5], music: [0, 1], noise: [0.44, 0.12] };

function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function percent(share) {
  return `${(100 * share).toFixed(1)}%`;
}

function clock(seconds) {
  const whole = Math.round(seconds);
  const two = (n) => String(Math.floor(n) % 60).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${two(whole / 60)}:${two(whole)}`;
}

function shareBar(share, low, high) {
  if (share === null) return element("div", "bar empty");
  const bar = element("div", "bar", element("div", "female"));
  bar.firstChild.style.width = percent(share);
  if (low !== undefined) {
    const range = bar.appendChild(element("div", "range"));
    range.style.left = percent(low);
    range.style.width = percent(high - low);
  }
  return bar;
}

function timelineCanvas(segments) {
  const canvas = Object.assign(element("canvas"), { width: 1800, height: 50, role: "img" });
  canvas.ariaLabel = "Timeline of female and male speech, music and noise";
  const pen = canvas.getContext("2d");
  const colours = getComputedStyle(document.documentElement);
  const scale = canvas.width / (segments.at(-1)?.end || 1);
  for (const { start, end, label } of segments) {
    if (!LANES[label]) continue;
    pen.fillStyle = colours.getPropertyValue(`--${label}`);
    pen.globalAlpha = label === "music" ? 0.45 : 1;
    pen.fillRect(start * scale, LANES[label][0] * 50, (end - start) * scale, LANES[label][1] * 50);
  }
  return canvas;
}

function download(name, content) {
  const link = Object.assign(element("a"), { download: name });
  link.href = URL.createObjectURL(new Blob([content]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
