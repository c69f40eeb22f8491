"""A scene of our own in which a character is rendered, so that the user's scene and settings are never touched.

It uses Cycles on the CPU: Workbench and EEVEE kill Blender where there is no graphics driver.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import LayerCollection, Material, Object, Scene, World
from mathutils import Matrix

from ...errors import Refusal
from ...geometry.arrays import Floats, X, Y
from ...geometry.rotations import about, transform, translation
from ...review.camera import Camera
from ...review.canvas import Pixels
from ...review.props import Prop
from ..core.console import quiet
from ..core.owner import ROLE
from ..core.sampling import evaluated_points
from ..core.transaction import AnyID, Transaction, transaction
from ..rig.read_skin import meshes_of

SAMPLES = 16

_NAME = "Footfall Review"
_SKY_STRENGTH, _SUN_STRENGTH = 0.4, 2.6
_SUN = about(Y, np.radians(-32)) @ about(X, np.radians(-48))  # as the camera sees it: over its left shoulder
_RENDERABLE = {"MESH", "CURVE", "CURVES", "SURFACE", "META", "FONT"}


def costume_of(armature: Object) -> list[Object]:
    """The character's meshes, hair and props that a render of the scene would show."""
    meshes = meshes_of(armature)
    parts = {*meshes, *(child for obj in (armature, *meshes) for child in obj.children_recursive)}
    parts -= {bone.custom_shape for bone in armature.pose.bones}
    shown = _rendered(bpy.context.view_layer.layer_collection)
    return sorted((obj for obj in parts & shown if obj.type in _RENDERABLE and not obj.get(ROLE)), key=lambda o: o.name)


def _rendered(layer: LayerCollection) -> set[Object]:
    if layer.exclude or layer.collection.hide_render:
        return set()
    return {obj for obj in layer.collection.objects if not obj.hide_render}.union(*map(_rendered, layer.children))


@contextmanager
def open_studio(subjects: list[Object]) -> Iterator["Studio"]:
    """All that the studio makes is gone afterwards, however it is left."""
    with transaction() as scratch, tempfile.TemporaryDirectory() as folder:
        yield Studio(subjects, scratch, Path(folder, "frame.png"))


class Studio:
    def __init__(self, subjects: list[Object], scratch: Transaction, file: Path) -> None:
        self.subjects, self._scratch, self._file = subjects, scratch, file
        self._scene: Any = self._own(bpy.data.scenes.new(_NAME))
        _set_up(self._scene, like=bpy.context.scene)
        self._scene.render.filepath = str(file)
        self._scene.world = self._own(bpy.data.worlds.new(_NAME))
        sky = next(node for node in _node_tree(self._scene.world).nodes if node.type == "BACKGROUND")
        sky.inputs["Color"].default_value, sky.inputs["Strength"].default_value = (1, 1, 1, 1), _SKY_STRENGTH
        self._scene.camera = self._add(bpy.data.cameras.new(_NAME))
        self._sun = self._add(bpy.data.lights.new(_NAME, "SUN"))
        self._sun.data.energy, self._sun.data.angle = _SUN_STRENGTH, np.radians(5)
        self._pool = self._add(None)
        for obj in subjects:
            self._scene.collection.objects.link(obj)

    def go_to(self, frame: float) -> None:
        whole, part = divmod(frame, 1)
        self._scene.frame_set(int(whole), subframe=part)

    def surface(self) -> Floats:
        """The subjects' vertices as they now stand, in world space."""
        meshes = [obj for obj in self.subjects if obj.type == "MESH" and not obj.hide_viewport]
        return evaluated_points(meshes, self._scene.view_layers[0].depsgraph)

    def add_prop(self, prop: Prop, is_floor: bool = False) -> Object:
        """A floor is seen only inside the pool."""
        mesh: Any = bpy.data.meshes.new(_NAME)
        obj: Object = self._add(mesh)
        mesh.from_pydata(prop.points.tolist(), [], prop.faces.tolist(), shade_flat=is_floor)
        linear = np.c_[(prop.colours / 255) ** 2.2, np.ones(len(prop.colours))]
        mesh.attributes.new("paint", "FLOAT_COLOR", "FACE").data.foreach_set("color", linear.ravel())
        mesh.materials.append(self._own(bpy.data.materials.new(_NAME)))
        _paint(mesh.materials[0], self._pool if is_floor else None)
        return obj

    @staticmethod
    def reshape(obj: Object, points: Floats) -> None:
        mesh: Any = obj.data
        mesh.vertices.foreach_set("co", points.ravel())
        mesh.update()

    def place_pool(self, centre: Floats, radius: float) -> None:
        """The floor fades away towards this circle, so that it has no edge to give the loop's seam away."""
        self._pool.location, self._pool.scale = centre, (radius, radius, 100 * radius)

    def render(self, camera: Camera, picture: int, depth: float) -> Pixels:
        """With straight alpha. Only what is within `depth` of the camera's centre is seen."""
        place, render, lens = camera.places[picture], self._scene.render, self._scene.camera.data
        render.resolution_x, render.resolution_y = camera.width, camera.height
        lens.type, lens.sensor_fit, lens.ortho_scale = "ORTHO", "VERTICAL", camera.height / camera.pixels_per_unit
        lens.clip_start, lens.clip_end = depth, 3 * depth
        self._scene.camera.matrix_world = Matrix((place @ translation(np.array([0, 0, 2 * depth]))).tolist())
        self._sun.matrix_world = Matrix((place @ transform(_SUN, np.zeros(3))).tolist())
        images = set(bpy.data.images)
        try:
            # Not the operator's own `scene` keyword, which renders at the frame of the user's scene.
            with quiet(), bpy.context.temp_override(scene=self._scene, view_layer=self._scene.view_layers[0]):
                bpy.ops.render.render(write_still=True)
            values = np.empty((camera.height, camera.width, 4), np.float32)
            image: Any = bpy.data.images.load(str(self._file))
            image.pixels.foreach_get(values.ravel())
            self._file.unlink()
        except RuntimeError as error:
            raise Refusal(f"Blender could not render ({str(error).strip()}). Let any other render finish") from error
        finally:
            bpy.data.batch_remove(set(bpy.data.images) - images)
        pixels: Pixels = (255 * values[::-1]).round().astype(np.uint8)
        return pixels

    def _own(self, data: AnyID) -> AnyID:
        self._scratch.discard(data)
        return self._scratch.made(data)

    def _add(self, data: Any) -> Any:
        obj = self._own(bpy.data.objects.new(_NAME, data and self._own(data)))
        self._scene.collection.objects.link(obj)
        return obj


def _set_up(scene: Any, like: Scene | None) -> None:
    render = scene.render
    try:
        render.engine = "CYCLES"
    except TypeError:
        raise Refusal("Cycles is turned off. Enable it in Preferences > Add-ons") from None
    for name in ("fps", "fps_base", "frame_map_old", "frame_map_new", "use_simplify", "simplify_subdivision_render"):
        setattr(render, name, getattr(like.render, name))
    render.film_transparent = render.use_persistent_data = True
    render.use_compositing = render.use_sequencer = False
    render.resolution_percentage, render.dither_intensity = 100, 0
    render.image_settings.file_format, render.image_settings.color_mode = "PNG", "RGBA"
    with suppress(TypeError):  # A studio's own colour configuration may not have it.
        scene.view_settings.view_transform = "Standard"
    # One sun, an even sky and no bounces are clean in a few samples; denoising would cost more than the render.
    cycles = scene.cycles
    cycles.device, cycles.samples, cycles.diffuse_bounces, cycles.glossy_bounces = "CPU", SAMPLES, 0, 1
    cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_light_tree = False


def _paint(material: Material, pool: Object | None) -> None:
    """Matt, in the colours of the faces."""
    tree = _node_tree(material)
    tree.nodes.clear()

    def node(kind: str, *inputs: Any, output: int = 0, **settings: Any) -> Any:
        made = tree.nodes.new(f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(made, name, value)
        for source, socket in zip(inputs, made.inputs, strict=False):
            if isinstance(source, bpy.types.NodeSocket):
                tree.links.new(source, socket)
            else:
                socket.default_value = source
        return made.outputs[output] if made.outputs else None

    shader = node("BsdfDiffuse", node("Attribute", attribute_name="paint"))
    if pool:
        inside = node("TexGradient", node("TexCoord", output=3, object=pool), output=1, gradient_type="SPHERICAL")
        shader = node(
            "MixShader", node("MapRange", inside, 0, 0.45, interpolation_type="SMOOTHSTEP"), node("Holdout"), shader
        )
    node("OutputMaterial", shader)


def _node_tree(owner: Material | World) -> Any:
    if owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree
