// The folding list of branches. Rows are in reading order, so a parent comes before its children.
const branches = document.querySelector('[role="tree"]');
const rows = [...branches.children];
const isOpen = (row) => row.getAttribute("aria-expanded") === "true";
const canOpen = (row) => row.hasAttribute("aria-expanded");
let current = rows[0];

function setOpen(chosen, open) {
  for (const row of chosen.filter(canOpen)) row.setAttribute("aria-expanded", open);
  for (let place = 1; place < rows.length; place++) {
    const parent = rows[model.parents[place]];
    rows[place].toggleAttribute("hidden", parent.hidden || !isOpen(parent));
  }
  if (current.hidden) makeCurrent(rows[0]);
}

// Only one row is a tab stop.
function makeCurrent(row) {
  current.removeAttribute("tabindex");
  current = row;
  row.tabIndex = 0;
}

function focusRow(row) {
  if (!row) return;
  makeCurrent(row);
  row.focus();
}

const toggle = (row) => setOpen([row], !isOpen(row));
const shown = (row) => !row.hidden;
const keys = {
  ArrowDown: (_, place) => focusRow(rows.slice(place + 1).find(shown)),
  ArrowUp: (_, place) => focusRow(rows.slice(0, place).findLast(shown)),
  ArrowRight: (row, place) => (isOpen(row) ? focusRow(rows[place + 1]) : toggle(row)),
  ArrowLeft: (row, place) => (isOpen(row) ? toggle(row) : focusRow(rows[model.parents[place]])),
  Home: () => focusRow(rows[0]),
  End: () => focusRow(rows.findLast(shown)),
  Enter: toggle,
  " ": toggle,
};

branches.addEventListener("keydown", (event) => {
  if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  keys[event.key](current, rows.indexOf(current));
});
branches.addEventListener("click", (event) => {
  const row = event.target.closest("li");
  if (!row) return;
  focusRow(row);
  toggle(row);
});
document.getElementById("open-all").addEventListener("click", () => setOpen(rows, true));
document.getElementById("close-all").addEventListener("click", () => setOpen(rows.slice(1), false));

const ruleList = document.querySelector("#rules ol");
document.getElementById("rule-filter").addEventListener("change", ({ target: { value } }) => {
  for (const rule of ruleList.children) rule.hidden = value !== "" && rule.dataset.class !== value;
});

// The picture shrinks only while it stays legible. Then it scrolls, starting at the root.
const picture = document.querySelector("#picture .scroll");
const drawing = picture.firstElementChild;
drawing.style.minWidth = `${0.7 * drawing.getAttribute("width")}px`;
reveal(picture, picture.querySelector(".card"));

// Unlike scrollIntoView, this leaves the page where it is. In a long list, a row has its true
// height only once it is near the view, so the aim is corrected over a few frames.
function reveal(box, element, frames = 4) {
  const [outer, inner] = [box, element].map((each) => each.getBoundingClientRect());
  box.scrollBy(
    (inner.left + inner.right - outer.left - outer.right) / 2,
    (inner.top + inner.bottom - outer.top - outer.bottom) / 2,
  );
  if (frames) requestAnimationFrame(() => reveal(box, element, frames - 1));
}
