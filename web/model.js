// The C++ model. Every number on the page is its answer to a command line.
let model;

async function startModel() {
  const packed = Uint8Array.from(atob(document.getElementById("wasm").textContent), (c) => c.charCodeAt(0));
  const bytes = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const compiled = await WebAssembly.compile(await new Response(bytes).arrayBuffer());
  model = await loadModel({
    instantiateWasm: (imports, done) => WebAssembly.instantiate(compiled, imports).then(done),
  });
}

// The answer's `figures`, `warnings` and `sections` are markup that the model has escaped.
function ask(words) {
  return JSON.parse(model.ccall("wavecast_ask", "string", ["string"], [words.join("\n")]));
}

function make(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function copyOf(templateId) {
  return document.getElementById(templateId).content.firstElementChild.cloneNode(true);
}
