/* Takes the checkpoints that `ctl` or `record` requests, through the control page and a signal. */
#pragma once

/* Waits for signals that are about to be sent, and discards pending ones: the next program has no
 * handler at first, and would be killed. Call it after marking the image as ending in an exec. */
void checkpoint_requests_drain(void);
