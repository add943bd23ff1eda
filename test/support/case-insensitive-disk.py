"""A file system that ignores case and keeps it, as a Mac's does. Arguments: the folder with the data, and the mount point."""
import os
import sys

from fuse import FUSE, Operations

DATA, MOUNT_POINT = sys.argv[1:]


def find(path):
    real = DATA
    for part in filter(None, path.split("/")):
        names = os.listdir(real) if os.path.isdir(real) else []
        real = os.path.join(real, next((name for name in names if name.lower() == part.lower()), part))
    return real


def on_path(function):
    return lambda _self, path, *rest: function(find(path), *rest)


class Disk(Operations):
    chmod, chown, mkdir, readlink = map(on_path, (os.chmod, os.chown, os.mkdir, os.readlink))
    rmdir, unlink, open = map(on_path, (os.rmdir, os.unlink, os.open))

    def getattr(self, path, handle=None):
        stats = os.lstat(find(path))
        return {key: getattr(stats, key) for key in dir(stats) if key.startswith("st_")}

    def readdir(self, path, handle):
        return [".", "..", *os.listdir(find(path))]

    def rename(self, old, new):
        source, target = find(old), find(new)
        os.rename(source, os.path.join(os.path.dirname(target), os.path.basename(new)) if source == target else target)

    def symlink(self, path, target):
        os.symlink(target, find(path))

    def link(self, path, source):
        os.link(find(source), find(path))

    def utimens(self, path, times=None):
        os.utime(find(path), times, follow_symlinks=False)

    def create(self, path, mode):
        return os.open(find(path), os.O_RDWR | os.O_CREAT, mode)

    def truncate(self, path, length, handle=None):
        os.truncate(find(path), length)

    def read(self, path, size, offset, handle):
        return os.pread(handle, size, offset)

    def write(self, path, data, offset, handle):
        return os.pwrite(handle, data, offset)

    def release(self, path, handle):
        os.close(handle)


FUSE(Disk(), MOUNT_POINT, foreground=True, nothreads=True, use_ino=True, attr_timeout=0, entry_timeout=0)
