"""The package's numba decorators. Compiled code allocates nothing: pass it the arrays it needs."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numba
from numba.extending import overload

from swiftgq.jit import generators  # noqa: F401  (it changes how numba reads a generator)
from swiftgq.jit.cache import DiskCache
from swiftgq.jit.compiler import Callee, FragmentCompiler, Linked
from swiftgq.jit.counting import CountingCompiler

if numba.config.DISABLE_JIT:
    raise RuntimeError(
        "swiftgq's kernels use vector instructions that Python cannot run: unset NUMBA_DISABLE_JIT"
    )

# Reference counting is off. So is fast math, which lets each processor round in its own way.
_OPTIONS = {
    "error_model": "numpy",
    "fastmath": False,
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_INLINED = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
_OVERLOADED = _INLINED | {"pipeline_class": FragmentCompiler}


def _callee(kind: type, function: Callable[..., Any], options: dict[str, Any], **how: Any) -> Any:
    options = options | {"nopython": True, "no_cpython_wrapper": True}
    return kind(function, targetoptions=options, **how)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small function into the compiled code that calls it."""
    return _callee(Callee, function, _INLINED, pipeline_class=FragmentCompiler)


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a large function that only other compiled code calls."""
    return _callee(Callee, function, _OPTIONS, pipeline_class=FragmentCompiler)


def linked(function: Callable[..., Any]) -> Any:
    """Compile a large function of a module once, for all the kernels that call it, and keep its
    machine code on disk. It is never inlined, so pass it a `Reference` and not many arrays."""
    dispatcher = _callee(Linked, function, _OPTIONS | {"forceinline": False})
    dispatcher._cache = DiskCache(dispatcher)
    return dispatcher


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that Python may call, and keep its machine code on disk."""
    dispatcher = numba.njit(function, **_OPTIONS | options)
    dispatcher._cache = DiskCache(dispatcher)
    return dispatcher


# These two count references, as the code around a `@compiled` object must. What they call may
# return an array only if it counts references too.
allocating_kernel = partial(kernel, _nrt=True, pipeline_class=CountingCompiler)


def allocating(
    function: Callable[..., Any], compiler: type = FragmentCompiler, **options: Any
) -> Any:
    options = _INLINED | {"_nrt": True} | options
    return _callee(Callee, function, options, pipeline_class=compiler)


def generic(default: Callable[..., Any], **options: Any) -> Any:
    """`f(x, ...)` calls the method `f` of x, or `default` if there is none.

    That holds in Python for any x, and in compiled code for a NamedTuple, whose method is then
    compiled too. numba can cache such calls, but not calls of a function passed as an argument.
    """

    name = default.__name__

    @wraps(default)
    def call(first: Any, *others: Any) -> Any:
        return getattr(type(first), name, default)(first, *others)

    def choose(first: Any, *others: Any) -> Any:
        return getattr(getattr(first, "instance_class", None), name, default)

    overload(call, strict=False, jit_options=_OVERLOADED | options)(choose)
    return call


generic_view = partial(generic, _nrt=True)  # numba needs this of a method that returns an array


def by_type(choose: Callable[..., Any], **options: Any) -> Any:
    """Compile the function that `choose` returns when given the numba types of the arguments."""
    overload(choose, strict=False, jit_options=_OVERLOADED | options)(choose)
    return choose


allocating_by_type = partial(by_type, _nrt=True)
