"""Small keyed walks, each with one fault that animators report. Every builder returns the active armature.

The character faces -Y, and its cycle runs from frame 0 to 40 unless the builder says otherwise.
"""

import math
from dataclasses import dataclass

import bpy
from mathutils import Matrix, Vector

from footfall.scene.core import versions

CONTROLS = ("FootBoneIK.L", "FootBoneIK.R")
FRONT, BACK, PASSING = (0, -0.3, 0), (0, 0.3, 0), (0, 0, 0.2)
STEPS = ({0: BACK, 10: PASSING, 20: FRONT, 40: BACK}, {0: FRONT, 20: BACK, 30: PASSING, 40: FRONT})
ANKLE_HEIGHT = 0.1
SIDES = (("L", 0.1), ("R", -0.1))


@dataclass
class Build:
    """The ways in which the same two legs can be rigged."""

    pitch: float = 20.0  # degrees that the controls point down
    toe_out: float = 0.0  # degrees
    roll: float = 0.0  # degrees, from Z up
    names: tuple[str, str] = CONTROLS
    scale: float = 1.0
    floor: float = 0.0
    objects: bool = False  # whether the targets are empties, not bones
    feet: bool = True
    hips: bool = True
    poles: bool = False
    arms: bool = False


def two_legs(**options):
    """Two plain two-bone legs with IK targets, and no keys."""
    build = Build(**options)
    armature = bpy.data.objects.new("Walker", bpy.data.armatures.new("Walker"))
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    armature.select_set(True)
    armature.scale, armature.location.z = [build.scale] * 3, build.floor
    bpy.ops.object.mode_set(mode="EDIT")
    _add_bones(armature.data.edit_bones, build)
    bpy.ops.object.mode_set(mode="OBJECT")
    for (side, x), name in zip(SIDES, build.names, strict=True):
        _add_ik(armature, side, x, name, build)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 0, 40
    return armature


def _control_axes(x, build):
    turn = Matrix.Rotation(math.pi + math.copysign(1, x) * math.radians(build.toe_out), 3, "Z")
    return (
        turn @ Matrix.Rotation(math.radians(-build.pitch), 3, "X") @ Matrix.Rotation(math.radians(build.roll), 3, "Y")
    )


def _add_bones(bones, build):
    def add(name, head, tail, parent=None):
        bone = bones.new(name)
        bone.head, bone.tail, bone.parent = head, tail, parent
        return bone

    hips = add("hips", (0, 0, 0.9), (0, 0, 1.05)) if build.hips else None
    if build.arms:
        chest = add("chest", (0, 0, 1.05), (0, 0, 1.45), hips)
        add("head", (0, 0, 1.5), (0, 0, 1.7), chest)
    for (side, x), name in zip(SIDES, build.names, strict=True):
        knee, ankle = Vector((x, -0.2, 0.5)), Vector((x, 0, ANKLE_HEIGHT))
        shin = add(f"shin.{side}", knee, ankle, add(f"thigh.{side}", (x, 0, 0.9), knee, hips))
        if build.feet:
            add(f"foot.{side}", ankle, (x, -0.18, 0), shin)
        if build.poles:
            add(f"pole.{side}", (x, -1, 0.5), (x, -1.1, 0.5)).use_deform = False
        if build.arms:
            upper_arm = add(f"upper_arm.{side}", (2 * x, 0, 1.4), (2.5 * x, 0.02, 1.12), chest)
            forearm = add(f"forearm.{side}", upper_arm.tail, (2.7 * x, -0.03, 0.87), upper_arm)
            add(f"hand.{side}", forearm.tail, (2.7 * x, -0.04, 0.75), forearm)
        if not build.objects:
            axes = _control_axes(x, build)
            add(name, ankle, ankle + 0.2 * axes.col[1]).align_roll(axes.col[2])


def _add_ik(armature, side, x, name, build):
    target, subtarget = armature, name
    if build.objects:
        # An object's location is along its parent's axes, so the pitch goes into the parent inverse.
        target, subtarget = bpy.data.objects.new(name, None), ""
        bpy.context.scene.collection.objects.link(target)
        target.parent = armature
        target.matrix_parent_inverse = Matrix.Translation((x, 0, ANKLE_HEIGHT)) @ _control_axes(x, build).to_4x4()
    ik = armature.pose.bones[f"shin.{side}"].constraints.new("IK")
    ik.target, ik.subtarget, ik.chain_count = target, subtarget, 2
    if build.poles:
        ik.pole_target, ik.pole_subtarget, ik.pole_angle = armature, f"pole.{side}", -math.pi / 2
    if build.feet:
        foot = armature.pose.bones[f"foot.{side}"]
        foot.bone.use_inherit_rotation = False


def control(armature, name):
    """The pose bone or the object of that name."""
    return armature.pose.bones.get(name) or bpy.data.objects[name]


def curve(armature, name, index, prop="location"):
    holder = control(armature, name)
    curves = [c for player in players(holder.id_data) for c in versions.playing_curves(player)]
    return next(c for c in curves if (c.data_path, c.array_index) == (holder.path_from_id(prop), index))


def players(obj):
    return [obj.animation_data, *(strip for track in obj.animation_data.nla_tracks for strip in track.strips)]


def key_at(fcurve, frame):
    return next(key for key in fcurve.keyframe_points if key.co.x == frame)


def key_offsets(armature, name, offsets):
    """Location keys with default handles, from offsets along the armature's axes."""
    holder = control(armature, name)
    rest = holder.matrix_parent_inverse if isinstance(holder, bpy.types.Object) else holder.bone.matrix_local
    for frame, offset in offsets.items():
        holder.location = rest.to_3x3().inverted() @ Vector(offset)
        holder.keyframe_insert("location", frame=frame)


def key_channel(armature, name, index, values, prop="location"):
    holder = control(armature, name)
    for frame, value in values.items():
        getattr(holder, prop)[index] = value
        holder.keyframe_insert(prop, index=index, frame=frame)
    return curve(armature, name, index, prop)


def animated_objects():
    return [obj for obj in bpy.context.scene.objects if obj.animation_data and obj.animation_data.action]


def add_cycles():
    for obj in animated_objects():
        for fcurve in versions.playing_curves(obj.animation_data):
            if not fcurve.modifiers:
                fcurve.modifiers.new("CYCLES")
            fcurve.update()


def push_down(start=0, repeat=1.0, scale=1.0):
    """Move every active action to an NLA strip, and fit the scene's range to it."""
    for obj in animated_objects():
        data = obj.animation_data
        strip = data.nla_tracks.new().strips.new("Walk", start, data.action)
        versions.assign(strip, data.action, versions.slot_of(data))
        strip.repeat, strip.scale, data.action = repeat, scale, None
        bpy.context.scene.frame_start, bpy.context.scene.frame_end = start, round(strip.frame_end)


def dipping_foot(cycles=False, strip_start=None, **options):
    """Every contact key is on the floor, yet the left foot sinks 38 mm near frame 27."""
    armature = two_legs(**options)
    for name, steps in zip(Build(**options).names, STEPS, strict=True):
        key_offsets(armature, name, steps)
    if cycles:
        add_cycles()
    if strip_start is not None:
        push_down(strip_start)
    return armature


def _lifted_left_foot(**options):
    armature = two_legs(pitch=0, **options)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 1, 25
    return armature, key_channel(armature, CONTROLS[0], 2, {1: 0, 13: 0, 19: 0.15, 25: 0})


def overshooting_handles(**options):
    """Automatic handles take the left foot 48 mm down between its keys at frames 1 and 13."""
    armature, height = _lifted_left_foot(**options)
    for key in height.keyframe_points:
        key.handle_left_type = key.handle_right_type = "AUTO"
    height.update()
    return armature


def kept_tilt(handle_type="ALIGNED", **options):
    """The left foot's key at frame 13 was moved to the floor, and its handles kept their tilt."""
    armature, height = _lifted_left_foot(**options)
    key = key_at(height, 13)
    key.handle_left_type = key.handle_right_type = handle_type
    key.handle_left, key.handle_right = (9, -0.06), (15, 0.03)
    height.update()
    return armature


def even_cycle(**options):
    """A faultless cycle in place: the planted foot goes back evenly, 0.6 in 20 frames."""
    armature = dipping_foot(**{"pitch": 0, **options})
    for name, landing in zip(Build(**options).names, (20, 0), strict=True):
        travel = curve(armature, name, 1)
        for key in travel.keyframe_points:
            if key.co.x % 20 == 0:
                key.handle_left_type = key.handle_right_type = "FREE"
                key.handle_left, key.handle_right = key.co + Vector((-3, 0.09)), key.co + Vector((3, -0.09))
        key_at(travel, landing).interpolation = "LINEAR"
        travel.update()
    add_cycles()
    return armature


def cycle_on_a_path(eased=False, lengthened=1.0, **options):
    """Three strides under Follow Path. They skate if the stance is `eased`, or the path is `lengthened`."""
    armature = dipping_foot(pitch=0, cycles=True, **options) if eased else even_cycle(**options)
    path = bpy.data.objects.new("Path", bpy.data.curves.new("Path", "CURVE"))
    bpy.context.scene.collection.objects.link(path)
    path.data.dimensions, path.data.use_path, path.data.path_duration = "3D", True, 120
    line = path.data.splines.new("POLY")
    line.points.add(1)
    line.points[0].co, line.points[1].co = (0, 0, 0, 1), (0, -3.6 * lengthened, 0, 1)
    for frame in (0, 120):
        path.data.eval_time = frame
        path.data.keyframe_insert("eval_time", frame=frame)
    for key in versions.playing_curves(path.data.animation_data)[0].keyframe_points:
        key.interpolation = "LINEAR"
    armature.constraints.new("FOLLOW_PATH").target = path
    bpy.context.scene.frame_end = 120
    return armature


def toed_out(**options):
    """The controls are turned out 10 degrees and keyed along their own Y, so the planted feet drift sideways."""
    armature = even_cycle(**options)
    bpy.ops.object.mode_set(mode="EDIT")
    for (_, x), name in zip(SIDES, CONTROLS, strict=True):
        bone = armature.data.edit_bones[name]
        bone.tail = bone.head + 0.2 * _control_axes(x, Build(pitch=0, toe_out=10)).col[1]
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def overreaching(**options):
    """The left target goes further forward than the leg can reach, at frame 20."""
    armature = two_legs(pitch=0, **options)
    key_offsets(armature, CONTROLS[0], {**STEPS[0], 20: (0, -0.5, 0)})
    key_offsets(armature, CONTROLS[1], STEPS[1])
    return armature


def hitching_loop(last=0.0, **options):
    """The hips sway through 0, 1, -1 and `last` in a repeated strip, so they stall, or jump, at the seam."""
    armature = dipping_foot(pitch=0, **options)
    key_channel(armature, "hips", 0, {0: 0, 10: 0.03, 30: -0.03, 40: 0.03 * last})
    push_down(repeat=3)
    return armature


def borrowed_action(**options):
    """Another object's action is assigned with no slot, so nothing plays. Blender 4.4 and later."""
    lender = dipping_foot(pitch=0, **options)
    armature = lender.copy()
    armature.name, action = "Borrower", lender.animation_data.action
    armature.animation_data_clear()
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    armature.animation_data_create().action = action
    armature.animation_data.action_slot = None
    return armature


def flipped_quaternion(**options):
    """The hips are keyed q at frames 0 and 40, and -q at frame 20."""
    armature = dipping_foot(pitch=0, **options)
    hips = armature.pose.bones["hips"]
    for frame, sign in {0: 1, 20: -1, 40: 1}.items():
        hips.rotation_quaternion = [sign * part for part in Matrix.Rotation(0.1, 3, "Y").to_quaternion()]
        hips.keyframe_insert("rotation_quaternion", frame=frame)
    return armature
