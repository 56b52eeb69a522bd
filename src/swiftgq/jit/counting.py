"""Counting references without atomic instructions.

Those take half the time of NumPy-style code on small arrays. Our kernels hold the interpreter's
lock throughout, so no other thread can share their counts.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler

# The count is the first word of numba's MemInfo.
_COUNTING = """
declare void @NRT_MemInfo_call_dtor(ptr)

define void @NRT_incref(ptr %count) {
    %none = icmp eq ptr %count, null
    br i1 %none, label %done, label %add
add:
    %old = load i64, ptr %count
    %new = add i64 %old, 1
    store i64 %new, ptr %count
    br label %done
done:
    ret void
}

define void @NRT_decref(ptr %count) {
    %none = icmp eq ptr %count, null
    br i1 %none, label %done, label %subtract
subtract:
    %old = load i64, ptr %count
    %new = sub i64 %old, 1
    store i64 %new, ptr %count
    %last = icmp eq i64 %new, 0
    br i1 %last, label %free, label %done
free:
    tail call void @NRT_MemInfo_call_dtor(ptr %count)
    br label %done
done:
    ret void
}
"""


class _Library(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()  # it drops the counts that cancel, by these names
        counting = llvm.parse_assembly(_COUNTING)
        counting.data_layout = self._final_module.data_layout
        self._final_module.link_in(counting)
        for name in "NRT_incref", "NRT_decref":
            self._final_module.get_function(name).linkage = "internal"


class CountingCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        name = self.state.func_id.func_qualname
        self.state.library = _Library(self.state.targetctx.codegen(), name)
        self.state.library.enable_object_caching()
        return super().define_pipelines()
