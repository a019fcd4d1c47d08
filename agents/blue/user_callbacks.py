"""A user's SB3 callbacks, which see one unbroken training although we call `learn` for each rollout."""

from stable_baselines3.common.callbacks import CallbackList


class UserCallbacks(CallbackList):
    started = stopped = False

    def _init_callback(self) -> None:
        if not self.started:
            super()._init_callback()

    def _on_training_start(self) -> None:
        if not self.started:
            super()._on_training_start()
        self.started = True

    def _on_step(self) -> bool:
        self.stopped = not super()._on_step()
        return not self.stopped

    def _on_training_end(self) -> None:
        """Waits for `finish`."""

    def finish(self) -> None:
        if self.started:
            super()._on_training_end()
