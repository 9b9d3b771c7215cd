"""One output device."""

from collections.abc import Iterable
from contextlib import ExitStack

from voxken.audio.devices import device_named, playing, portaudio
from voxken.audio.resample import Resampler
from voxken.core.cancel import CancelToken
from voxken.core.errors import DeviceError, VoxkenError
from voxken.core.speech import Sound

_BLOCKS_A_SECOND = 50


def play(
    sounds: Iterable[Sound],
    device: str | None,
    cancel: CancelToken,
) -> None:
    """Returns once all has been heard. A cancel drops what the device still holds."""
    sounddevice, resampler = portaudio(), None
    try:
        chosen = device_named(device)
        rate = int(sounddevice.query_devices(chosen, "output")["default_samplerate"])
        with playing(), ExitStack() as cleanup:
            stream = sounddevice.OutputStream(rate, device=chosen, channels=1)
            cleanup.callback(stream.close)
            for sound in sounds:
                if resampler is None:
                    resampler = Resampler(sound.sample_rate, rate)
                    stream.start()
                samples, size = resampler.push(sound.samples), rate // _BLOCKS_A_SECOND
                for start in range(0, len(samples), size):
                    cancel.raise_if_set()
                    stream.write(samples[start : start + size])
            stream.stop()
    except (sounddevice.PortAudioError, ValueError) as error:
        if isinstance(error, VoxkenError):
            raise
        raise DeviceError(
            f"no usable loudspeaker ({error}): connect one, name one in VOXKEN_LOUDSPEAKER, "
            "or write a file with -o"
        ) from error
