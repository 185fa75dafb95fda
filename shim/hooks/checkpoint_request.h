/* Checkpoints that are asked for from outside, through the control page and
 * CHECKPOINT_REQUEST_SIGNAL. */
#pragma once

/* Call once the image is marked as ending in an exec. The next program has no handler at first, so
 * this lets no knock stay on its way to it. */
void checkpoint_requests_drain(void);
