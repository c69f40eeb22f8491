// Plays clips in three.js as a game would, and prints where the joints and some of the skin are, as JSON in Z-up.
// Its argument is JSON: the `character` file, the file of `clips`, and `takes`. A take has the `weights` of the clips
// to blend, by name, and the `phases` to look at. `soles` is the height below which a vertex at rest is printed.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const load = (name) => import(pathToFileURL(`${process.env.NODE_PATH}/three/${name}`));
const THREE = await load("build/three.module.js");
const { GLTFLoader } = await load("examples/jsm/loaders/GLTFLoader.js");
const job = JSON.parse(readFileSync(process.argv[2]));

function open(path) {
  const loader = new GLTFLoader().register(() => ({ name: "no images", loadTexture: () => Promise.resolve(null) }));
  return loader.parseAsync(new Uint8Array(readFileSync(path)).buffer, "");
}

const { scene } = await open(job.character);
const { animations } = await open(job.clips);
const point = new THREE.Vector3();
const zUp = ({ x, y, z }) => [x, -z, y];
const skinned = ([mesh, index]) => zUp(mesh.localToWorld(mesh.getVertexPosition(index, point)));
const bones = [];
const soles = [];
scene.updateMatrixWorld(true);
scene.traverse((node) => {
  if (node.isBone) bones.push(node);
  for (let index = 0; node.isMesh && index < node.geometry.attributes.position.count; index++) {
    if (skinned([node, index])[2] < job.soles) soles.push([node, index]);
  }
});

const mixer = new THREE.AnimationMixer(scene);
const takes = job.takes.map(({ weights, phases }) => {
  mixer.stopAllAction();
  const actions = Object.entries(weights).map(([name, weight]) =>
    mixer.clipAction(THREE.AnimationClip.findByName(animations, name)).setEffectiveWeight(weight).play(),
  );
  return phases.map((phase) => {
    for (const action of actions) action.time = phase * action.getClip().duration;
    mixer.update(0);
    scene.updateMatrixWorld(true);
    return { joints: bones.map((bone) => zUp(bone.getWorldPosition(point))), soles: soles.map(skinned) };
  });
});
console.log(JSON.stringify({ bones: bones.map((bone) => bone.userData.name), takes }));
