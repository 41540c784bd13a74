"""The few driver calls that the runner makes itself."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Self

from harness.abi import Array

CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


class CudaError(Exception):
    pass


class Gpu:
    """Holds the first GPU's primary context, which spares each session the second that it takes
    to make one."""

    def __init__(self) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._device = c_int()
        context = c_void_p()
        self._call("cuInit", 0)
        self._call("cuDeviceGet", byref(self._device), 0)
        self._call("cuDevicePrimaryCtxRetain", byref(context), self._device)
        self._call("cuCtxSetCurrent", context)

    def describe(self) -> str:
        name = ctypes.create_string_buffer(256)
        major, minor, version = c_int(), c_int(), c_int()
        self._call("cuDeviceGetName", name, len(name), self._device)
        self._call("cuDeviceGetAttribute", byref(major), CAPABILITY_MAJOR, self._device)
        self._call("cuDeviceGetAttribute", byref(minor), CAPABILITY_MINOR, self._device)
        self._call("cuDriverGetVersion", byref(version))
        release = f"{version.value // 1000}.{version.value % 1000 // 10}"
        return f"{name.value.decode()}, sm_{major.value}{minor.value}, a driver for CUDA {release}"

    def upload(self, array: Array) -> int:
        """Returns the address of a copy of a dense array, which lasts as long as the context."""
        address, size = c_uint64(), c_size_t(array.nbytes)
        self._call("cuMemAlloc_v2", byref(address), size)
        self._call("cuMemcpyHtoD_v2", address, c_void_p(array.ctypes.data), size)
        self.synchronize()
        return address.value

    def download(self, address: int, array: Array) -> None:
        size = c_size_t(array.nbytes)
        self._call("cuMemcpyDtoH_v2", c_void_p(array.ctypes.data), c_uint64(address), size)

    def synchronize(self) -> None:
        self._call("cuCtxSynchronize")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._driver.cuDevicePrimaryCtxRelease_v2(self._device)

    def _call(self, function: str, *arguments: object) -> None:
        if result := getattr(self._driver, function)(*arguments):
            name = c_char_p()
            self._driver.cuGetErrorName(result, byref(name))
            raise CudaError(f"{function}: {name.value.decode() if name.value else result}")
