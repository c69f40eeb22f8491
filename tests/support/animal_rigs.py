"""Made-up animals, with the tails, wings, ears, trunks and claws that are not legs."""

import numpy as np
from mathutils import Vector
from rig_builder import Sketch

HIND, FORE = "thigh.* shin.* hock.* hind_paw.*", "upper_arm.* forearm.* pastern.* front_paw.*"


def numbered(name, count):
    return " ".join(name.format(i) for i in range(count))


def line(start, end, bones):
    return np.linspace(start, end, bones + 1).tolist()


def beast(neck_end=(0, -0.62, 0.85), necks=2, tail_end=(0, 0.95, 0.5), root=""):
    sketch = Sketch(legs=[HIND, FORE], head="head", tail="tail0" if tail_end else "")
    if root:
        sketch.chain("", root, (0, 0, 0), (0, 0.2, 0))
    sketch.chain(root, "hips spine1 spine2 chest", *line((0, 0.4, 0.68), (0, -0.42, 0.7), 4), girth=0.13)
    sketch.chain("chest", numbered("neck{}", necks), *line((0, -0.42, 0.7), neck_end, necks), girth=0.06)
    sketch.chain(f"neck{necks - 1}", "head", neck_end, Vector(neck_end) + Vector((0, -0.22, -0.05)), girth=0.08)
    hind = (0.1, 0.36, 0.62), (0.11, 0.27, 0.4), (0.11, 0.44, 0.2), (0.11, 0.41, 0.04), (0.11, 0.33, 0.02)
    fore = (0.1, -0.38, 0.54), (0.1, -0.28, 0.37), (0.1, -0.31, 0.13), (0.1, -0.33, 0.04), (0.1, -0.4, 0.02)
    sketch.chain("hips", HIND, *hind, girth=0.035)
    sketch.chain("chest", f"scapula.* {FORE}", (0.06, -0.28, 0.74), *fore, girth=0.035)
    if tail_end:
        sketch.chain("hips", numbered("tail{}", 4), *line((0, 0.46, 0.68), tail_end, 4), girth=0.025)
    return sketch


def dog():
    sketch = beast(root="root")
    sketch.chain("head", "ear0.* ear1.*", (0.06, -0.64, 0.92), (0.1, -0.64, 0.84), (0.11, -0.64, 0.72), girth=0.02)
    return sketch.chain("head", "jaw tongue", (0, -0.66, 0.8), (0, -0.75, 0.77), (0, -0.85, 0.75), girth=0.02)


def cat():
    """Its tail is its highest point, and its head is low."""
    return beast(neck_end=(0, -0.58, 0.66), tail_end=(0, 0.65, 1.3))


def giraffe():
    return beast(neck_end=(0, -0.8, 1.7), necks=5, tail_end=(0, 0.52, 0.25))


def pig():
    return beast(neck_end=(0, -0.52, 0.66), necks=1, tail_end=None)


def low_poly_deer():
    """Exported with its IK baked: the hooves hang from the IK bones, and every tip has an end bone."""
    sketch = beast(neck_end=(0, -0.6, 1.0), necks=3, tail_end=(0, 0.6, 0.7), root="root")
    for name, above, paw in (("Back", "hock.*", "hind_paw.*"), ("Front", "pastern.*", "front_paw.*")):
        at = sketch.at(paw)
        sketch.chain("root", f"IK{name}Leg.*", at).hang(paw, f"IK{name}Leg.*")
        sketch.chain(above, f"{above}_end", at).chain(paw, f"{paw}_end", at + Vector((0, -0.08, -0.02)))
        sketch.chain("root", f"PoleTarget{name}.*", at + Vector((0, -0.4, 0.4)))
    return sketch.chain(
        "head", numbered("antler{}.*", 3), *line((0.04, -0.63, 1.07), (0.25, -0.55, 1.45), 3), girth=0.01
    )


def elephant():
    sketch = beast(neck_end=(0, -0.55, 0.75), necks=1, tail_end=(0, 0.55, 0.25))
    sketch.legs = ["thigh.* shin.* hind_paw.*", "upper_arm.* forearm.* front_paw.*"]
    for name in (f"{bone}.{side}" for bone in ("hock", "pastern") for side in sketch.sides):
        del sketch.bones[name]
    hind = (0.13, 0.36, 0.62), (0.13, 0.33, 0.33), (0.13, 0.38, 0.08), (0.13, 0.36, 0.0)
    fore = (0.13, -0.34, 0.58), (0.13, -0.31, 0.32), (0.13, -0.34, 0.08), (0.13, -0.36, 0.0)
    sketch.chain("hips", sketch.legs[0], *hind, girth=0.07).chain("scapula.*", sketch.legs[1], *fore, girth=0.07)
    sketch.chain("head", numbered("trunk{}", 6), *line((0, -0.78, 0.68), (0, -0.9, 0.04), 6), girth=0.04)
    sketch.chain("head", numbered("tusk{}.*", 2), *line((0.07, -0.74, 0.62), (0.12, -0.98, 0.42), 2), girth=0.015)
    return sketch.chain("head", numbered("ear{}.*", 2), *line((0.08, -0.58, 0.8), (0.35, -0.5, 0.65), 2), girth=0.06)


def dragon():
    sketch = beast(neck_end=(0, -0.95, 1.1), necks=4, tail_end=(0, 1.9, 0.1))
    sketch.chain("chest", "wing0.* wing1.*", (0.08, -0.25, 0.8), (0.5, -0.1, 1.0), (1.0, -0.35, 1.15), girth=0.03)
    for number, tip in enumerate(((1.9, -0.2, 0.9), (1.6, 0.3, 0.6), (1.1, 0.5, 0.45))):
        sketch.chain("wing1.*", numbered(f"wing_rib{number}{{}}.*", 2), *line((1.0, -0.35, 1.15), tip, 2), girth=0.02)
    for paw in ("hind_paw.*", "front_paw.*"):
        for number in range(3):
            start = sketch.at(paw) + Vector((0.025 * (number - 1), -0.06, -0.02))
            sketch.chain(
                paw, numbered(f"claw{number}{{}}{paw}", 2), *line(start, start + Vector((0, -0.07, 0)), 2), girth=0.012
            )
    return sketch


def centaur():
    sketch = beast(neck_end=(0, -0.45, 1.15), necks=3)
    sketch.chain("neck2", "nape", (0, -0.45, 1.15), (0, -0.45, 1.22), girth=0.03)
    sketch.chain("nape", "head", (0, -0.45, 1.22), (0, -0.46, 1.36), girth=0.07)
    sketch.arm = "arm.* lower_arm.* hand.*"
    arm = (0.03, -0.45, 1.1), (0.13, -0.45, 1.1), (0.32, -0.44, 1.05), (0.5, -0.46, 1.0), (0.57, -0.46, 0.98)
    return sketch.chain("neck2", f"collar.* {sketch.arm}", *arm, girth=0.03)


def crocodile():
    sketch = Sketch(legs=["thigh.* shin.* foot.*", "upper_arm.* forearm.* hand.*"], head="head", tail="tail0")
    sketch.chain("", "hips spine chest neck head", *line((0, 0.45, 0.25), (0, -1.2, 0.25), 5), girth=0.13)
    sketch.chain("hips", numbered("tail{}", 6), *line((0, 0.55, 0.25), (0, 2.1, 0.08), 6), girth=0.07)
    hind = (0.13, 0.42, 0.23), (0.36, 0.33, 0.23), (0.4, 0.42, 0.04), (0.45, 0.27, 0.02)
    fore = (0.13, -0.45, 0.21), (0.32, -0.37, 0.2), (0.35, -0.45, 0.04), (0.38, -0.57, 0.02)
    return sketch.chain("hips", sketch.legs[0], *hind, girth=0.04).chain("chest", sketch.legs[1], *fore, girth=0.04)


def tyrannosaur():
    sketch = Sketch(legs=["thigh.* shin.* ankle.* foot.*"], head="head", tail="tail0", arm="arm.* forearm.* hand.*")
    sketch.chain("", "hips spine chest", *line((0, 0.2, 3.0), (0, -2.2, 3.0), 3), girth=0.7)
    sketch.chain("chest", "neck0 neck1", *line((0, -2.2, 3.0), (0, -3.0, 3.6), 2), girth=0.4)
    sketch.chain("neck1", "head", (0, -3.0, 3.6), (0, -4.4, 3.4), girth=0.5)
    sketch.chain("head", "jaw", (0, -3.2, 3.2), (0, -4.3, 2.9), girth=0.2)
    sketch.chain("hips", numbered("tail{}", 7), *line((0, 0.6, 3.0), (0, 6.0, 2.6), 7), girth=0.3)
    leg = (0.5, 0, 2.8), (0.6, -0.55, 1.75), (0.6, 0.25, 0.85), (0.6, -0.05, 0.18), (0.6, -0.45, 0.1)
    sketch.chain("hips", sketch.legs[0], *leg, girth=0.2)
    for number in range(3):
        x = 0.6 + 0.2 * (number - 1)
        sketch.chain("foot.*", numbered(f"toe{number}{{}}.*", 2), *line((x, -0.4, 0.1), (x, -0.9, 0.05), 2), girth=0.1)
    arm = (0.45, -1.9, 2.5), (0.55, -1.8, 2.1), (0.55, -2.1, 1.95), (0.55, -2.3, 1.85)
    return sketch.chain("chest", sketch.arm, *arm, girth=0.08)


def hen():
    sketch = Sketch(legs=["thigh.* shin.* tarsus.* foot.*"], head="head", tail="tail0")
    sketch.chain("", "hips chest", *line((0, 0.06, 0.27), (0, -0.1, 0.3), 2), girth=0.09)
    sketch.chain("chest", numbered("neck{}", 3), *line((0, -0.1, 0.3), (0, -0.14, 0.45), 3), girth=0.025)
    sketch.chain("neck2", "head", (0, -0.14, 0.45), (0, -0.2, 0.46), girth=0.035)
    sketch.chain("hips", numbered("tail{}", 2), *line((0, 0.1, 0.29), (0, 0.22, 0.42), 2), girth=0.04)
    leg = (0.05, 0.03, 0.25), (0.06, -0.03, 0.19), (0.05, 0.04, 0.1), (0.05, 0.01, 0.012), (0.05, -0.06, 0.006)
    sketch.chain("hips", sketch.legs[0], *leg, girth=0.012)
    sketch.chain("tarsus.*", "spur.*", (0.05, 0.015, 0.012), (0.05, 0.05, 0.005), girth=0.006)
    wing = (0.07, -0.07, 0.32), (0.1, 0.03, 0.3), (0.11, -0.04, 0.26), (0.1, 0.12, 0.23)
    return sketch.chain("chest", numbered("wing{}.*", 3), *wing, girth=0.025)


def mech():
    """Legs that bend backwards under a cockpit, with no head and no arms."""
    sketch = Sketch(legs=["upper.* lower.* foot.*"])
    sketch.chain("", "body", (0, 0, 2.0), (0, -0.8, 2.2), girth=0.5)
    leg = (0.6, 0, 2.0), (0.6, 0.6, 1.2), (0.6, 0, 0.25), (0.6, -0.4, 0.1), (0.6, -0.7, 0.1)
    return sketch.chain("body", "upper.* lower.* foot.* toe.*", *leg, girth=0.15)


def crawler(headings, spacing=0.06, segmented=False):
    """Arched legs, fanned out at these angles from the side, from back to front."""
    sketch, count = Sketch(head="head"), len(headings)
    back, front = spacing * count / 2, -spacing * count / 2
    parts = count if segmented else 1
    sketch.chain("", numbered("body{}", parts), *line((0, back, 0.2), (0, front, 0.2), parts), girth=0.08)
    sketch.chain(f"body{parts - 1}", "head", (0, front, 0.2), (0, front - 0.14, 0.21), girth=0.06)
    for number, heading in enumerate(np.radians(headings)):
        hip, out = Vector((0.05, back - spacing * (number + 0.5), 0.19)), Vector((np.cos(heading), -np.sin(heading), 0))
        steps = ((0, 0), (0.05, 0), (0.25, 0.16), (0.45, -0.08), (0.52, -0.19))
        sketch.legs.append(f"femur{number}.* tibia{number}.* tarsus{number}.*")
        points = (hip + reach * out + Vector((0, 0, rise)) for reach, rise in steps)
        sketch.chain(f"body{number * segmented}", f"coxa{number}.* {sketch.legs[-1]}", *points, girth=0.012)
    return sketch


def beetle():
    sketch = crawler((-50, 0, 50))
    sketch.chain("head", numbered("antenna{}.*", 4), *line((0.03, -0.2, 0.25), (0.3, -0.6, 0.35), 4), girth=0.005)
    return sketch.chain(
        "head", numbered("mandible{}.*", 2), *line((0.03, -0.22, 0.17), (0.02, -0.33, 0.08), 2), girth=0.01
    )


def tarantula():
    sketch = crawler((-70, -25, 25, 72))
    palp = (0.03, -0.24, 0.19), (0.06, -0.32, 0.24), (0.08, -0.4, 0.16), (0.08, -0.43, 0.08)
    sketch.chain("head", numbered("palp{}.*", 3), *palp, girth=0.01)
    return sketch.chain("body0", "abdomen", (0, 0.14, 0.2), (0, 0.42, 0.22), girth=0.12)


def scorpion():
    sketch = crawler((-45, -15, 10, 35))
    claw = (0.06, -0.14, 0.19), (0.25, -0.22, 0.2), (0.3, -0.45, 0.18), (0.2, -0.65, 0.16)
    sketch.chain("body0", numbered("claw{}.*", 3), *claw, girth=0.035).tail = "tail0"
    tail = (0, 0.14, 0.2), (0, 0.32, 0.25), (0, 0.42, 0.42), (0, 0.36, 0.6), (0, 0.18, 0.68), (0, 0.02, 0.62)
    return sketch.chain("body0", numbered("tail{}", 5), *tail, girth=0.03)


def centipede():
    sketch = crawler((0,) * 7, spacing=0.25, segmented=True)
    return sketch.chain(
        "head", numbered("antenna{}.*", 3), *line((0.03, -1.0, 0.25), (0.25, -1.3, 0.35), 3), girth=0.005
    )


QUADRUPEDS = (dog, cat, giraffe, pig, low_poly_deer, elephant, dragon, centaur, crocodile)
ANIMALS = (*QUADRUPEDS, tyrannosaur, hen, mech, beetle, tarantula, scorpion, centipede)
