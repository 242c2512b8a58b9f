"use strict";
const [before, after] = JSON.parse(document.getElementById("command-parts").textContent);
const boxes = [...document.querySelectorAll("article input")];
const command = document.getElementById("command");
const copy = document.getElementById("copy");
const hint = command.textContent;

function showCommand() {
  const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
  command.textContent = ticked.length ? before + ticked.join(",") + after : hint;
  copy.disabled = !ticked.length;
  copy.textContent = "Copy";
}

document.addEventListener("change", showCommand);
// A browser restores the ticks on reload, without an event for each.
window.addEventListener("pageshow", showCommand);

document.getElementById("tick-marked")?.addEventListener("click", () => {
  for (const box of document.querySelectorAll("article:has(.mark) input")) box.checked = true;
  showCommand();
});

copy.addEventListener("click", async () => {
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    copy.textContent = "Copied";
  } catch {
    copy.textContent = "Selected: copy it by hand";
  }
});

// One source at a time.
document.addEventListener(
  "play",
  (event) => {
    for (const player of document.querySelectorAll("audio")) {
      if (player !== event.target) player.pause();
    }
  },
  true,
);
