"""Compiling each function once.

Left alone, numba optimises every function and makes machine code for it, and then does both again
in each caller, and in each caller's caller. Here a function that only compiled code calls is either
a *fragment*, which is left as it is until a kernel takes it in, or *linked*, which is finished
once, kept on disk, and called by its name.
"""

import copy
import ctypes
import hashlib
import pkgutil
from functools import partial
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import codegen, compiler, registry, typing


class _FragmentLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # numba will store the function's environment in a variable, which needs an address.
        self._environment = ctypes.c_void_p()
        for variable in self._final_module.global_variables:
            if variable.name.startswith("_ZN08NumbaEnv"):
                self._codegen._engine.add_global_mapping(
                    variable, ctypes.addressof(self._environment)
                )
                break
        self._finalized = True


class FragmentCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        name = self.state.func_id.func_qualname
        self.state.library = _FragmentLibrary(self.state.targetctx.codegen(), name)
        return super().define_pipelines()


class Callee(registry.CPUDispatcher):
    """A function for compiled code. numba would compile it again for each constant argument."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        pysig, args = self._compiler.fold_argument_types(args, kws)
        args = tuple(map(types.unliteral, args))
        self.compile(args)
        name, signatures = self.py_func.__name__, [self.overloads[args].signature]
        return typing.make_concrete_template(name, name, signatures), pysig, args, {}


class Linked(Callee):
    """Its callers hold only a symbol, and a note to load it before they are loaded themselves."""

    def add_overload(self, result: Any) -> None:
        super().add_overload(result)
        name, args = f"{self.__module__}:{self.__qualname__}", tuple(result.signature.args)
        declared = copy.copy(result.fndesc)
        declared.mangled_name = f"{name}:{hashlib.sha256(str(args).encode()).hexdigest()[:32]}"
        address = result.library.get_pointer_to_function(result.fndesc.mangled_name)
        llvm.add_symbol(declared.mangled_name, address)
        note = _FragmentLibrary(result.codegen, name)
        note._shared_module = note._final_module  # it is empty
        note._reload_init.add(partial(_load, name, args))
        self.targetctx.insert_user_function(result.entry_point, declared, [note])


def _load(name: str, args: tuple[types.Type, ...]) -> None:
    pkgutil.resolve_name(name).compile(args)
