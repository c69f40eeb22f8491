// Prints what Khronos's validator says of one glTF file, as JSON.
const fs = require("fs/promises");
const path = require("path");
const validator = require("gltf-validator");

const file = process.argv[2];
const read = async (name) => new Uint8Array(await fs.readFile(name));
const externalResourceFunction = (uri) => read(path.resolve(path.dirname(file), decodeURIComponent(uri)));

read(file)
  .then((bytes) => validator.validateBytes(bytes, { externalResourceFunction }))
  .then((report) => console.log(JSON.stringify(report.issues)));
