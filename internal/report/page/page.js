// The address, as in #run-2/5, holds the run and the step on show. Without this script the page shows every run.
"use strict";

const runs = [...document.querySelectorAll(".run")];

function chosen() {
  const [id, step] = location.hash.slice(1).split("/");
  const run = runs.find((r) => r.id === id) ?? runs[0];
  const stories = [...run.querySelectorAll(".story")];
  // The first read that misses a write is where a reader learns most.
  const telling = stories.findIndex((s) => s.dataset.misses !== "0") + 1 || stories.length;
  return { run, stories, step: Math.min(Math.max(parseInt(step) || telling, 1), stories.length) };
}

function goTo(step) {
  const { run, stories } = chosen();
  if (step >= 1 && step <= stories.length) {
    history.replaceState(null, "", "#" + run.id + "/" + step);
    show();
  }
}

function showLine(listing, key) {
  for (const line of listing.querySelectorAll("[data-key]")) {
    if (line.classList.toggle("now", Boolean(key) && line.dataset.key === key)) {
      listing.scrollTop = line.offsetTop - listing.clientHeight / 2;
    }
  }
}

function showColumn(timeline, step, missed) {
  for (const cell of timeline.querySelectorAll("th, td")) {
    cell.classList.toggle("now", cell.cellIndex === step);
    cell.classList.toggle("later", cell.cellIndex > step);
    cell.querySelector(".event")?.classList.toggle("missed", cell.cellIndex === missed);
  }
  const column = timeline.querySelector(".now");
  timeline.scrollLeft = column.offsetLeft + (column.offsetWidth - timeline.clientWidth) / 2;
}

function show() {
  const { run, stories, step } = chosen();
  for (const other of runs) other.hidden = other !== run;
  for (const link of document.querySelectorAll(".verdicts a")) {
    link.ariaCurrent = link.hash === "#" + run.id ? "true" : null;
  }
  const story = stories[step - 1];
  showLine(run.querySelector(".source"), (story ?? run).dataset.source);
  if (!story) return;
  for (const other of stories) other.hidden = other !== story;
  showLine(run.querySelector(".assembly"), story.dataset.assembly);
  showColumn(run.querySelector(".timeline"), step, Number(story.dataset.misses));
  run.querySelector(".back").disabled = step === 1;
  run.querySelector(".next").disabled = step === stories.length;
}

if (runs.length > 0) {
  addEventListener("hashchange", show);
  addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      goTo(chosen().step + move);
    }
  });
  addEventListener("click", ({ target }) => {
    if (target.closest(".back")) goTo(chosen().step - 1);
    else if (target.closest(".next")) goTo(chosen().step + 1);
    else goTo(target.closest(".timeline :is(th, td)")?.cellIndex);
  });
  show();
}
