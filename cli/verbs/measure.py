"""Measure a walk: drift, sinking, timing and range of motion.

Exits with 1 if a foot slides or sinks visibly, or a limb hangs still.
"""

from argparse import ArgumentParser, Namespace

from ...analysis.metrics import Report, summary
from ...scene.core.reports import write_report
from ...scene.core.units import length_text
from ...scene.measure.measure import measure
from ..batch import Source, add_inputs, for_each_input
from ..terminal import FAULT_FOUND, SUCCESS


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument(
        "-o", "--output", metavar="PATH", help="a JSON file to write, or a folder for NAME_measure.json"
    )
    parser.add_argument("--ground", metavar="NAME", default="", help="the mesh or collection that is walked on")


def run(args: Namespace) -> int:
    def job(source: Source) -> int:
        output = source.output(args.output, f"{source.path.stem}_measure.json") if args.output else None
        source.choose_clip()
        report = measure(source.armature, ground=args.ground)
        print_figures(report)
        if output:
            print(f"Wrote {write_report(report, output.absolute())}")
        return FAULT_FOUND if report["faults"] else SUCCESS

    return for_each_input(args, job)


def print_figures(report: Report) -> None:
    print(f"{report['armature']}, frames {report['frame_start']} to {report['frame_end']}")
    limbs = [
        (limb["bone"], f"swings {limb['swing_degrees']:.0f} degrees, bends {limb['bend_degrees']:.0f}")
        for limb in report["limbs"]
    ]
    for label, value in [*summary(report, length_text), *limbs]:
        print(f"  {label:<16} {value}")
    for fault in report["faults"]:
        print(f"Fault: {fault['message']}")
