// Open index.html?server=https://your.host/ to take the figures from a hosted Slopelab.
const asked = new URLSearchParams(location.search).get("server") ?? "";
const server = /^https?:\/\//.test(asked) ? asked.replace(/\/?$/, "/") : "http://127.0.0.1:8000/";
for (const frame of document.querySelectorAll("iframe")) frame.src = `${server}embed/${frame.dataset.embed}`;
Reveal.initialize({ width: 1280, height: 720, margin: 0.03, center: false, hash: true, transition: "none" });
