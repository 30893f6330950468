// The sliders, and a column of answers for each GPU.
const controls = document.getElementById("controls");
const sliders = [
  { name: "block", label: "Threads in a block", min: 32, max: 1024, step: 32, value: 256, isInTrace: true },
  { name: "grid", label: "Blocks in the grid", min: 1, max: 4500, step: 1, value: 900, isInTrace: true },
  { name: "regs", label: "Registers per thread", min: 8, max: 255, step: 1, value: 40, isInTrace: true },
  { name: "shared", label: "Shared bytes", min: 0, max: 232448, step: 512, value: 16384 },
  { name: "flops", label: "Arithmetic per thread", min: 0, max: 8192, step: 32, value: 2048, isParam: true },
  { name: "loads", label: "Loads per thread", min: 8, max: 512, step: 8, value: 128, isParam: true },
  { name: "in_flight", label: "Loads in flight", min: 1, max: 8, step: 1, value: 1, isParam: true },
];
const gpuKeys = { sms: "SMs", clock_mhz: "Clock (MHz)", dram_gb_per_s: "DRAM (GB/s)", l2_mib: "L2 (MiB)" };
const columns = [];
let catalogue;
let pastedArch; // That the registers from a log were compiled for.

const field = (name) => controls.elements[name];
const isTraced = () => field("kernel").value !== "adjustable";
const isFixed = (slider) => isTraced() && Boolean(slider.isInTrace || slider.isParam);
const kernelPath = () => `builtin:${isTraced() ? "traces" : "kernels/explorer"}/${field("kernel").value}.toml`;

function addSlider(slider) {
  const row = copyOf("slider");
  const [number, range] = row.querySelectorAll("input");
  const { name, label, min, max, step, value } = slider;
  row.querySelector("span").textContent = range.ariaLabel = label;
  Object.assign(number, { name, min: Math.min(min, 1), defaultValue: value });
  Object.assign(range, { min, max, step }, { value });
  range.oninput = () => (number.value = range.value);
  Object.assign(slider, { row, range });
  document.getElementById("sliders").append(row);
}

function addColumn(name, gpu) {
  const column = copyOf("column");
  const choice = column.querySelector(".choice");
  Object.assign(choice, { name, ariaLabel: columns.length ? "The second GPU" : "The GPU" });
  for (const one of catalogue) choice.add(new Option(one.name, one.id, one.id === gpu, one.id === gpu));
  for (const [key, words] of Object.entries(gpuKeys)) {
    const input = Object.assign(make("input"), { type: "number", name: `${name}_${key}`, min: 0, step: "any" });
    input.setAttribute("form", "controls");
    column.querySelector(".settings").appendChild(make("label", words)).append(input);
  }
  document.getElementById("columns").append(column);
  columns.push({ name, element: column, flow: new Flow(column.querySelector(".flow")) });
}

function commandFor(column) {
  const words = ["analyze", kernelPath(), "--gpu", field(column.name).value];
  // Otherwise a small grid would find its data in L2, and hide the effect of waves.
  if (!isTraced()) words.push("--cold");
  for (const key of Object.keys(gpuKeys)) {
    const { value } = field(`${column.name}_${key}`);
    if (value) words.push("--set", `${key}=${value}`);
  }
  for (const slider of sliders.filter((one) => !isFixed(one))) {
    const value = field(slider.name).value || field(slider.name).defaultValue;
    if (slider.isParam) words.push("--param", `${slider.name}=${value}`);
    else if (slider.name === "shared") words.push("--shared", "0", "--dynamic-shared", value);
    else words.push(`--${slider.name}`, value);
  }
  return words;
}

function updateColumn(column) {
  const part = (name) => column.element.querySelector(`.${name}`);
  const gpu = catalogue.find((one) => one.id === field(column.name).value);
  for (const key of Object.keys(gpuKeys)) field(`${column.name}_${key}`).placeholder = gpu[key];
  const words = commandFor(column);
  const { error, verdict, data, warnings = "", sections = "", figures = [] } = ask(words);
  const drawn = (isSm) => figures.map((one) => ((one.name === "sm") === isSm ? one.html : "")).join("");
  part("verdict").textContent = error ?? verdict;
  part("warnings").innerHTML = warnings;
  if (pastedArch && pastedArch.replace(/[af]$/, "") !== gpu.arch) {
    const warning = `Warning: The log's registers are for ${pastedArch}, so on ${gpu.arch} they are an estimate.`;
    part("warnings").append(make("p", warning, "warning"));
  }
  part("sm").innerHTML = drawn(true);
  part("curves").innerHTML = drawn(false);
  part("sections").innerHTML = sections;
  part("command").textContent = `wavecast ${words.join(" ")}`;
  column.flow.show(data, Number(field(`${column.name}_sms`).value || gpu.sms));
}

function updateExplorer() {
  for (const slider of sliders) {
    slider.range.value = field(slider.name).value;
    slider.row.hidden = isFixed(slider);
  }
  columns[1].element.hidden = !field("two").checked;
  columns.filter((column) => !column.element.hidden).forEach(updateColumn);
}

function takeResources(kernel) {
  field("regs").value = kernel.registers ?? "";
  field("shared").value = (kernel.static_shared_bytes ?? 0) + (kernel.dynamic_shared_bytes ?? 0);
}

function readLog(log) {
  const found = document.getElementById("found");
  found.replaceChildren();
  if (!log.trim()) return;
  model.FS.writeFile("log", log);
  const { error, data } = ask(["inspect", "log"]);
  if (error) found.append(make("p", error));
  for (const kernel of data?.kernels ?? []) {
    const words = `${kernel.name} (${kernel.arch ?? "unknown architecture"}): ${kernel.registers ?? "unknown"} registers`;
    const button = Object.assign(make("button", words), { type: "button", disabled: kernel.registers === null });
    button.onclick = () => {
      field("kernel").value = "adjustable";
      takeResources(kernel);
      pastedArch = kernel.arch;
      controls.dispatchEvent(new Event("input", { bubbles: true }));
    };
    found.append(button);
  }
}

function startExplorer() {
  catalogue = ask(["gpus"]).data.gpus;
  sliders.forEach(addSlider);
  addColumn("gpu", "h100-sxm");
  addColumn("other", "rtx-4090");
  controls.onsubmit = (event) => event.preventDefault();
  document.getElementById("log").oninput = (event) => readLog(event.target.value);
  field("regs").closest(".slider").oninput = () => (pastedArch = null);
  field("kernel").oninput = () => {
    pastedArch = null;
    if (isTraced()) takeResources(ask(["analyze", kernelPath(), "--gpu", "h100-sxm"]).data);
  };
}
