"use strict";
const [before, after] = JSON.parse(document.getElementById("command-parts").textContent);
const boxes = [...document.querySelectorAll(".tile input")];
const command = document.getElementById("command");
const copy = document.getElementById("copy");
const hint = command.textContent;

function showCommand() {
  const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
  command.textContent = ticked.length ? before + ticked.join(",") + after : hint;
  copy.disabled = !ticked.length;
  copy.textContent = "Copy";
  for (const twin of document.querySelectorAll("article input")) {
    twin.checked = boxes[twin.value].checked;
  }
}

document.addEventListener("change", ({ target }) => {
  boxes[target.value].checked = target.checked;
  showCommand();
});
showCommand();
// A browser restores the ticks on reload, without an event for each.
window.addEventListener("pageshow", showCommand);

function tickOnClick(id, wanted) {
  document.getElementById(id)?.addEventListener("click", () => {
    for (const box of boxes) box.checked = wanted(box);
    showCommand();
  });
}
tickOnClick("tick-artefacts", (box) => box.checked || box.closest(".tile:has(.artefact)") !== null);
tickOnClick("tick-none", () => false);

const KEYS = { Escape: ".close", ArrowLeft: ".previous", ArrowRight: ".next" };
document.addEventListener("keydown", (event) => {
  if (event.key in KEYS && !event.altKey) {
    document.querySelector(`article:target ${KEYS[event.key]}`)?.click();
  }
});
// A click beside the open component only closes it.
document.addEventListener("click", (event) => {
  const close = document.querySelector("article:target .close");
  if (close && !event.target.closest("article, footer")) {
    event.preventDefault();
    close.click();
  }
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
