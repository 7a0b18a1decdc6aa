"""The decorators that compile every kernel, and the cache that keeps the machine code."""

import gc
import hashlib
import inspect
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary, get_host_cpu_features
from numba.core.compiler import Compiler
from numba.core.serialize import dumps
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_BITS = Path(__file__).parent
# Kernels never allocate. Without numba's reference counting, passing an array costs nothing
# and compiling takes half as long. With fastmath, floats would round differently on each CPU.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and cannot allocate arrays."""
    compiled = numba.njit(nogil=True, pipeline_class=_KernelCompiler, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no writable folder: compile in every process instead
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a function when a kernel calls it. Called from Python, it is plain Python."""
    return cast(Function, register_jitable(pipeline_class=_StepCompiler, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A `step` so small that its body is copied into the caller, as are the steps that it calls."""
    options = {"forceinline": True, "pipeline_class": _StepCompiler, **_OPTIONS}
    return cast(Function, register_jitable(**options)(function))


@cache
def cpu_has(feature: str) -> bool:
    """Whether kernels are compiled for a CPU with this feature, by LLVM's name for it."""
    features = numba.config.CPU_FEATURES
    return f"+{feature}" in (get_host_cpu_features() if features is None else features).split(",")


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Keeps its steps to itself.

    numba tells closures apart by a count within the process. So of two kernels that were cached
    by different processes, one could call the other's step of the same name.
    """

    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"


class _KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """Collects garbage rarely: at Python's own rate, that takes a tenth of the compile time."""
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        thresholds = gc.get_threshold()
        gc.set_threshold(100_000)
        try:
            return super().compile_extra(function)
        finally:
            gc.set_threshold(*thresholds)


class _StepLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A step runs only as part of a kernel, so the kernel alone is linked, optimised and emitted.

    numba would do all that again at every level of calls, which triples the search's compile time.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._own_code = self._final_module.clone()
        self._callees = {self: None}
        for library in self._linking_libraries:
            self._callees |= getattr(library, "_callees", {library: None})
        _set_linkage(self._final_module, "available_externally")
        self._codegen._add_module(self._final_module)  # for its globals, which numba fills in
        self._finalize_specific()
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        module = self._own_code.clone()
        for library in list(self._callees)[1:]:
            is_step = isinstance(library, _StepLibrary)
            module.link_in(
                library._own_code if is_step else library._get_module_for_linking(), True
            )
        _set_linkage(module, "linkonce_odr")
        return module


def _set_linkage(module: Any, linkage: str) -> None:
    for function in module.functions:
        if not function.is_declaration:
            function.linkage = linkage


class _StepCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


@cache
def _source_hash(folder: Path) -> bytes:
    """Covers all that a kernel may call: its own folder, the folders above it, and `bits`."""
    above = (parent for parent in folder.parents if parent.is_relative_to(_BITS.parent))
    files = sorted(file for place in {_BITS, folder, *above} for file in place.glob("*.py"))
    return hashlib.sha256(
        numba.__version__.encode() + b"".join(map(Path.read_bytes, files))
    ).digest()


class _CheckedFiles:
    """One checksummed file per signature, so a stale or damaged one is simply compiled again.

    numba's own index misses edits to a helper in another file, and raises when it is truncated.
    """

    def __init__(self, stem: Path, source: Path) -> None:
        self.stem = stem
        self.source = source

    def _path(self, key: Any) -> Path:
        signature_and_cpu = hashlib.sha256(repr(key[:2]).encode()).hexdigest()[:16]
        return Path(f"{self.stem}.{signature_and_cpu}.nbc")

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(_source_hash(self.source.parent) + payload).digest()

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            if content[:32] == self._checksum(content[32:]):
                return pickle.loads(content[32:])
        return None

    def save(self, key: Any, compiled: Any) -> None:
        payload = dumps(compiled)
        self._path(key).write_bytes(self._checksum(payload) + payload)


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        source = Path(inspect.getfile(function))
        _source_hash(source.parent)  # read now, before the files can change under this process
        stem = Path(self.cache_path) / f"{source.stem}.{function.__name__}"
        self._cache_file = _CheckedFiles(stem, source)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs the next process a compile, nothing more
            super().save_overload(signature, compiled)
