"""Every size limit, in one place."""

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

MAX_DEPTH = 64
MAX_CAPTURE_BYTES = 2 * GIB
MAX_EXCHANGES = 200_000
MAX_REQUEST_BYTES = 8 * MIB
MAX_STATE_BYTES = 32 * MIB
DISCOVERY_BUDGET_BYTES = MIB
MAX_TARGET_BYTES = 32 * KIB
MAX_HEAD_BYTES = 256 * KIB
MAX_LOG_BYTES = 16 * MIB
MAX_REPEATS_BYTES = MIB
MAX_EPISODES = 100_000
MAX_SNAPSHOTS = 1000
MAX_CONNECTIONS = 10_000
MAX_BUFFERED_BYTES = 128 * MIB  # of unfinished requests and unread answers, over all connections
MAX_STALL_SECONDS = 20
MIN_BYTES_A_SECOND = KIB
# An agent thinks between calls, and a connection that closes just as it is reused loses a call.
MAX_IDLE_CONNECTION_SECONDS = 600
