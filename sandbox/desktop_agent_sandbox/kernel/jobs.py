"""Runs the host's jobs. Each one's libraries are imported when it is first asked for."""

from collections.abc import Callable
from contextlib import chdir
from typing import assert_never

from desktop_agent_sandbox.kernel.faults import interruptible
from desktop_agent_sandbox.kernel.libraries import importing
from desktop_agent_sandbox.protocol import jobs
from desktop_agent_sandbox.protocol.layout import FOLDER


def run_job(job: jobs.AnyJob) -> bytes:
    # An import that is interrupted leaves its library broken.
    with importing():
        work = _work(job)
    with chdir(FOLDER), interruptible():
        return work()


def _work(job: jobs.AnyJob) -> Callable[[], bytes]:
    match job:
        case jobs.InspectFiles(paths):
            from desktop_agent_sandbox.tables.jobs import inspect_files

            return lambda: job.encode_result(inspect_files(paths))
        case jobs.ProfileFiles(paths, seconds):
            from desktop_agent_sandbox.tables.jobs import profile_files

            return lambda: job.encode_result(profile_files(paths, seconds))
        case jobs.SurveyFiles(paths, seconds):
            from desktop_agent_sandbox.tables.jobs import survey_files

            return lambda: job.encode_result(survey_files(paths, seconds))
        case jobs.SurveyResult(stream, name):
            from desktop_agent_sandbox.queries.surveys import survey_result

            return lambda: job.encode_result(survey_result(stream, name))
        case jobs.PreviewFile(path, max_rows, ocr):
            from desktop_agent_sandbox.tables.jobs import preview_file

            return lambda: job.encode_result(preview_file(path, max_rows, ocr))
        case jobs.ViewSheet(path, sheet, first_row):
            from desktop_agent_sandbox.workbook.view.sheet import view_sheet

            return lambda: job.encode_result(view_sheet(path, sheet, first_row))
        case jobs.TableAsCsv(path, sheet):
            from desktop_agent_sandbox.tables.jobs import table_as_csv

            return lambda: job.encode_result(table_as_csv(path, sheet))
        case jobs.CompareFiles(before, after):
            from desktop_agent_sandbox.review import compare_files

            return lambda: job.encode_result(compare_files(before, after))
        case jobs.TraceCopies(new, opened, others, before_task):
            from desktop_agent_sandbox.review.copies import trace_copies

            return lambda: job.encode_result(trace_copies(new, opened, others, before_task))
        case jobs.RewindFiles(remove, restore):
            from desktop_agent_sandbox.replay import rewind_files

            return lambda: job.encode_result(rewind_files(remove, restore))  # type: ignore[func-returns-value]
        case jobs.SaveVariables():
            from desktop_agent_sandbox.variables import save_variables

            return lambda: job.encode_result(save_variables())
        case jobs.RestoreVariables(parts):
            from desktop_agent_sandbox.variables import restore_variables

            return lambda: job.encode_result(restore_variables(parts))
        case jobs.VaryInputs(read, present, edited, next_period):
            from desktop_agent_sandbox.variation.inputs import vary_inputs

            return lambda: job.encode_result(vary_inputs(read, present, edited, next_period))
        case jobs.ReadContents(paths):
            from desktop_agent_sandbox.variation.contents import contents_of

            return lambda: job.encode_result(contents_of(paths))
        case jobs.SameContent(one, other):
            from desktop_agent_sandbox.replay import same_content

            return lambda: job.encode_result(same_content(one, other))
        case jobs.ReadReport(path, earlier):
            from desktop_agent_sandbox.reports import new_text

            return lambda: job.encode_result(new_text(path, earlier))
        case jobs.TraceStep(step, folders):
            from desktop_agent_sandbox.kernel.retracing import trace_step

            return lambda: job.encode_result(trace_step(step, folders))  # type: ignore[func-returns-value]
        case jobs.FindNumber(ranges, showings):
            from desktop_agent_sandbox.lineage.jobs import find_number

            return lambda: job.encode_result(find_number(ranges, showings))
        case jobs.FindCell(cell):
            from desktop_agent_sandbox.lineage.jobs import find_cell

            return lambda: job.encode_result(find_cell(cell))
        case jobs.ShowRows(number, most_rows, left_out_of):
            from desktop_agent_sandbox.lineage.jobs import show_rows

            return lambda: job.encode_result(show_rows(number, most_rows, left_out_of))
        case jobs.ReadLines(path, first, count):
            from desktop_agent_sandbox.lineage.lines import lines_of

            return lambda: job.encode_result(lines_of(path, first, count))
        case jobs.ShowDocument(path, start):
            from desktop_agent_sandbox.documents.preview import show_document

            return lambda: job.encode_result(show_document(path, start))
        case jobs.PrintDocument(path):
            from desktop_agent_sandbox.documents.printing import print_document

            return lambda: job.encode_result(print_document(path))
        case jobs.ChartScript(library):
            from desktop_agent_sandbox.kernel.interactive import chart_script

            return lambda: job.encode_result(chart_script(library))
        case _:
            assert_never(job)
