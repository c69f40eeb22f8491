"""Find faults in keyed walks, and repair them on request.

Exits with 1 if there is an error; with --fix, if one is left.
"""

from argparse import ArgumentParser, Namespace

from ...analysis.lint.findings import Finding, count_text
from ...errors import Refusal
from ...scene.core.reports import write_report
from ...scene.lint.lint import inspect, mend
from ..batch import Source, add_inputs, for_each_input
from ..outputs import require_savable
from ..saving import save_edited
from ..terminal import FAULT_FOUND, SUCCESS, note, progress


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument("--ground", metavar="NAME", default="", help="the mesh or collection that is walked on")
    parser.add_argument("--json", metavar="PATH", help="a JSON file to write, or a folder for NAME_lint.json")
    parser.add_argument("--fix", action="store_true", help="repair the errors and tilted handles, in a new file")
    parser.add_argument("-o", "--output", metavar="PATH", help="with --fix, the file or folder (NAME_fixed.blend)")


def run(args: Namespace) -> int:
    if args.output and not args.fix:
        raise Refusal("--output names the repaired file. Add --fix, or use --json for the findings")

    def job(source: Source) -> int:
        stem = source.path.stem
        report_path = source.output(args.json, f"{stem}_lint.json") if args.json else None
        fixed_path = require_savable(source.output(args.output, f"{stem}_fixed.blend")) if args.fix else None
        source.choose_clip()
        with progress("Linting") as show:
            if args.fix:
                found = mend(source.armature, args.ground, "", show)
            else:
                found = inspect(source.armature, args.ground, show)
        for label, findings in (("fixed", found.fixed), ("", found.findings)):
            for finding in findings:
                print(_line(source, label or finding.severity, finding))
        print(f"{source.path}: {count_text(found.findings)}")
        for line in found.notes:
            note(line)
        if fixed_path:
            save_edited(source.file, fixed_path)
        if report_path:
            print(f"Wrote {write_report(found.report(), report_path.absolute())}")
        return FAULT_FOUND if any(finding.severity == "error" for finding in found.findings) else SUCCESS

    return for_each_input(args, job)


def _line(source: Source, label: str, finding: Finding) -> str:
    return f"{source.path}: {label}: {finding.text} [{finding.rule}]"
