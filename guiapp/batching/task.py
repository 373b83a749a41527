"""The work of a batch on one genome. It may run on another host that mounts the same directories."""

import hashlib
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from guiapp.analysis.parameter import Settings
from guiapp.plugins.registry import get_registry
from guiapp.project.export import ExportResult, prepare_analysis_export, with_one_pass_cache
from guiapp.project.project import Project
from guiapp.project.snapshot import Snapshot, resolve_project
from guiapp.runtime.errors import InputError, describe_error
from guiapp.runtime.files import write_atomically
from guiapp.runtime.jobs import using_threads
lazy from guiapp.formats.loading.load import load
lazy from guiapp.genome.hierarchy import is_gene

MANIFEST_DIRECTORY = ".framescope"
WHOLE_ANNOTATION = "annotate"  # The name of the step that does what the command of that name does.
_MANIFEST_VERSION = 1


@dataclass(frozen=True)
class Step:
    analysis: str
    settings: Settings
    formats: tuple[str, ...]
    cache_key: str  # Everything that the result depends on, except the input file.


@dataclass(frozen=True)
class Task:
    source: Path
    name: str
    output_directory: Path
    steps: tuple[Step, ...]
    circular: bool
    force: bool
    thread_count: int

    def list_targets(self, step: Step) -> list[Path]:
        return [self.output_directory / f"{self.name}.{step.analysis}.{key}" for key in step.formats]


@dataclass(frozen=True)
class Outcome:
    """The result for one file. The status is "kept" if its outputs were up to date, "ignored" if it is no genome."""

    source: Path
    status: Literal["done", "kept", "failed", "ignored"]
    message: str = ""  # The error, or the warnings from reading.
    sequences: int | None = None
    bases: int | None = None
    counts: Mapping[str, int | None] = field(default_factory=dict)  # Features by analysis; None for a curve.
    files: tuple[Path, ...] = ()
    seconds: float = 0.0


def hash_file(path: Path) -> str:
    """Hash the content, because tools that copy or extract files may preserve or reset the modification time."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file, and a batch reads each input twice. Save it first.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def run_task(task: Task) -> Outcome:
    try:
        with using_threads(task.thread_count):
            return _update_outputs(task)
    except Exception as error:
        return Outcome(task.source, "failed", describe_error(error))


def _update_outputs(task: Task) -> Outcome:
    start_time, manifest = time.perf_counter(), _Manifest(task)
    pending = [(step, targets) for step in task.steps if (targets := manifest.list_stale_outputs(step))]
    if pending:
        genome = with_one_pass_cache(load(task.source, circular=task.circular))
        if not genome.sequences:
            return Outcome(task.source, "ignored", "It holds no sequence.")
        snapshot, messages = resolve_project(genome, Project()), list(genome.report.warnings)
        for step, targets in pending:
            # Otherwise a killed process could leave new outputs under the old cache key.
            manifest.invalidate_outputs(targets)
            result = _write_step(snapshot, step, targets)
            messages += [f"{error.message} ({len(result.errors):,} in all)" for error in result.errors[:1]]
            manifest.genome_summary = " ".join(messages), len(genome.sequences), genome.length
            manifest.record_outputs(step, targets, result.feature_count)
    return Outcome(
        task.source,
        "done" if pending else "kept",
        *manifest.genome_summary,
        counts={step.analysis: manifest.get_feature_count(step) for step in task.steps},
        files=tuple(target for step in task.steps for target in task.list_targets(step)),
        seconds=time.perf_counter() - start_time,
    )


def _write_step(snapshot: Snapshot, step: Step, targets: list[Path]) -> ExportResult:
    if step.analysis != WHOLE_ANNOTATION:
        return prepare_analysis_export(snapshot, step.analysis, step.settings).write(targets)
    gene_settings = get_registry()["genes"].resolve_settings(step.settings)
    result = prepare_analysis_export(snapshot, "genes", gene_settings).complete(step.settings).write(targets)
    if result.features is None:
        return result
    return result._replace(feature_count=sum(not is_gene(kind) for kind in result.features.kind.tolist()))


class _Manifest:
    """Records the input digest and the cache key from which each of a genome's outputs was computed."""

    def __init__(self, task: Task) -> None:
        self._task, self._path = task, task.output_directory / MANIFEST_DIRECTORY / f"{task.name}.json"
        self._digest = hash_file(task.source)
        self._outputs: dict[str, tuple[str, int | None]] = {}  # File name to cache key and feature count.
        self.genome_summary: tuple[str, int, int] = "", 0, 0  # Warnings, sequence count and base count.
        # If the manifest is missing or invalid, every output is stale.
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            stored: dict[str, Any] = json.loads(self._path.read_bytes())
            if (stored["version"], stored["input"]) == (_MANIFEST_VERSION, self._digest):
                self.genome_summary = stored["warnings"], stored["sequences"], stored["bases"]
                self._outputs = {name: (key, count) for name, (key, count) in stored["made"].items()}

    def list_stale_outputs(self, step: Step) -> list[Path]:
        current = {name for name, (key, _) in self._outputs.items() if key == step.cache_key}
        targets = self._task.list_targets(step)
        return [path for path in targets if self._task.force or path.name not in current or not path.exists()]

    def get_feature_count(self, step: Step) -> int | None:
        return self._outputs[self._task.list_targets(step)[0].name][1]

    def invalidate_outputs(self, targets: list[Path]) -> None:
        for target in targets:
            self._outputs.pop(target.name, None)
        if self._path.exists():
            self._save()

    def record_outputs(self, step: Step, targets: list[Path], feature_count: int | None) -> None:
        self._outputs |= {target.name: (step.cache_key, feature_count) for target in targets}
        self._save()

    def _save(self) -> None:
        summary = dict(zip(("warnings", "sequences", "bases"), self.genome_summary, strict=True))
        document = {"version": _MANIFEST_VERSION, "input": self._digest, **summary, "made": self._outputs}
        with write_atomically(self._path) as temporary_path:
            temporary_path.write_text(json.dumps(document))
