// The form. Generated modules give both the answer and the leaf: this script tests no value.
const form = document.querySelector("form");
const controls = [...form.querySelectorAll("input, select")];
const result = document.getElementById("result");
const invitation = result.firstElementChild;
const [answer, ...digits] = await Promise.all(
  [model.answer, ...model.digits].map((address) => import(address)),
);

function valueOf({ name, kind, values }, control) {
  if (control.validity.badInput) throw new Error(`${name} needs a ${kind}.`);
  if (control.value === "") return null;
  if (kind === "number") return control.valueAsNumber;
  // The browser leaves out zero seconds.
  if (kind === "timestamp") return control.value.padEnd(19, ":00");
  if (kind === "date") return control.value;
  // No listed value is as long as all of them together.
  return control.value === "other" ? values.join("+") + "+other" : values[control.value];
}

function paragraph(className, ...content) {
  const element = Object.assign(document.createElement("p"), { className });
  element.append(...content);
  return element;
}

function dim() {
  for (const element of document.querySelectorAll(".lit")) element.classList.remove("lit");
}

function predict() {
  dim();
  const record = Object.fromEntries(
    model.fields.map((field, k) => [field.name, valueOf(field, controls[k])]),
  );
  const label = answer.classifyRow(record);
  const leaf = digits.reduceRight((sum, digit) => sum * model.base + digit.classifyRow(record), 0);
  const path = [];
  for (let place = leaf; place !== null; place = model.parents[place]) path.push(place);
  const asked = [...new Set(path.slice(1).map((place) => model.asks[place]).reverse())];
  const rule = ruleList.querySelector(`[data-node="${rows[leaf].dataset.node}"]`);
  light(path.map((place) => rows[place]), [rule, ...asked.map((k) => controls[k].parentElement)]);
  reveal(branches, rows[leaf]);
  if (!rule.hidden) reveal(ruleList, rule);
  describe(label, rule, asked.filter((k) => controls[k].value === ""));
}

function light(path, others) {
  const nodes = new Set(path.map((row) => row.dataset.node));
  const drawn = [...picture.querySelectorAll("[data-node]")].filter((element) =>
    nodes.has(element.dataset.node),
  );
  for (const element of [...path, ...others, ...drawn]) element.classList.add("lit");
  setOpen(path, true);
  reveal(picture, drawn.at(-1));
}

function describe(label, rule, blanks) {
  const then = rule.querySelector(".then").cloneNode(true);
  const names = blanks.map((k) => controls[k].previousElementSibling.textContent);
  then.querySelector("bdi").textContent = label;
  result.replaceChildren(
    paragraph("answer", then),
    paragraph("", rule.querySelector(".when").cloneNode(true)),
    names.length ? paragraph("note", `Missing on this path: ${names.join(", ")}.`) : "",
  );
}

for (const type of ["input", "submit"]) {
  form.addEventListener(type, (event) => {
    event.preventDefault();
    try {
      predict();
    } catch (error) {
      result.replaceChildren(paragraph("error", error.message));
    }
  });
}
form.addEventListener("reset", () => {
  dim();
  result.replaceChildren(invitation);
});
document.body.classList.add("ready");
