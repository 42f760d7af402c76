import atexit
import gc


def main() -> None:
    # Commands make few cycles, and looking for them takes a tenth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from hookpm.cli.main import main as run

    run()


if __name__ == "__main__":
    main()
