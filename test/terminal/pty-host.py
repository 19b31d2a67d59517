"""Runs a command on a pseudo-terminal. Input and output are relayed; descriptor 3 takes orders and gives the ending."""
import fcntl, json, os, select, signal, struct, subprocess, sys, termios

master, slave = os.openpty()


def resize(columns, rows):
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))


resize(int(sys.argv[1]), int(sys.argv[2]))
modes = termios.tcgetattr(master)
child = subprocess.Popen(
    sys.argv[3:], stdin=slave, stdout=slave, stderr=slave, start_new_session=True,
    preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
)
signal.signal(signal.SIGTERM, lambda *_: child.kill())
os.set_blocking(master, False)
typed = b""
while True:
    readable, writable, _ = select.select([0, 3, master], [master] if typed else [], [], 0.01)
    if not readable and child.poll() is not None:
        break
    if writable:
        typed = typed[os.write(master, typed):]
    if master in readable:
        sys.stdout.buffer.write(os.read(master, 65536))
        sys.stdout.buffer.flush()
    if 0 in readable:
        more = os.read(0, 65536)
        typed += more
        if not more:
            child.kill()
            break
    if 3 in readable:
        order, *numbers = os.read(3, 100).split()
        if order == b"resize":
            resize(*map(int, numbers))
        elif order == b"signal":
            child.send_signal(int(numbers[0]))
        else:
            os.close(master)
            os.write(3, json.dumps({"code": child.wait()}).encode())
            sys.exit()
os.write(3, json.dumps({"code": child.wait(), "hasItsModes": termios.tcgetattr(master) == modes}).encode())
