"""What is learnt about the pictures after the first page is up. Main thread only."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from npylens.app.display.mask_shares import MaskShares, count_pixels
from npylens.app.display.pictures import Pictures
from npylens.app.display.scene import Scene
from npylens.data.column import Column
from npylens_gui.workers import Newest, Workers

# A larger mask is counted whole only for the Overview.
_COUNTED_AT_ONCE_BYTES = 256 << 20


class Survey(QObject):
    """Takes levels from rows all over the data, and then counts the classes of the mask."""

    counted = Signal()
    """`mask_shares` has changed."""
    levelled = Signal()
    """The scene has other levels."""

    def __init__(
        self,
        workers: Workers,
        scene: Callable[[], Scene | None],
        refined: Callable[[Scene], object],
    ) -> None:
        super().__init__(workers)
        self._scene, self._refined = scene, refined
        self._levelling, self._counting = Newest(workers), Newest(workers)
        self._levelled: Pictures | None = None
        self._mask: Column | None = None
        self.mask_shares: MaskShares | None = None

    def forget(self) -> None:
        """What no longer holds, now that the scene has changed."""
        scene = self._scene()
        self._levelling.cancel()
        if not (scene and scene.pictures is self._levelled):
            self._levelled = None
        if not (scene and scene.mask and scene.mask.column is self._mask):
            self._counting.cancel()
            self._mask = self.mask_shares = None

    def start(self) -> None:
        """A row that cannot be read is reported when it is shown, so faults pass in silence."""
        if (scene := self._scene()) and scene.pictures and scene.pictures is not self._levelled:
            done = partial(self._keep_levels, scene)
            self._levelling.request(scene.with_spread_levels, done, lambda _: self.count())
        else:
            self.count()

    def count(self, whole: bool = False) -> None:
        scene, known = self._scene(), self.mask_shares
        if not (scene and scene.mask and scene.mask.classes):
            return
        whole = whole or scene.mask.column.nbytes <= _COUNTED_AT_ONCE_BYTES
        if not known or (whole and not known.exact):
            self._mask = scene.mask.column
            work = partial(count_pixels, scene.mask, scene.subjects[scene.mask.name], bool(known))
            self._counting.request(work, partial(self._keep_shares, whole), lambda _: None)

    def stop_counting(self) -> None:
        """Of a large mask, whose sample then stays."""
        if self.mask_shares and self._mask and self._mask.nbytes > _COUNTED_AT_ONCE_BYTES:
            self._counting.cancel()

    def _keep_levels(self, asked: Scene, scene: Scene) -> None:
        if asked is not self._scene():
            self.start()
            return
        self._levelled = scene.pictures
        if scene is not asked:
            self._refined(scene)
            self.levelled.emit()
        self.count()

    def _keep_shares(self, whole: bool, shares: MaskShares) -> None:
        self.mask_shares = shares
        self.counted.emit()
        self.count(whole)
