/* Decides, once every image has ended, which are complete and which expected ones are missing. */
#pragma once

#include "replay/image.h"

/* The run's processes are in order of start. */
void completeness_judge(struct replay *replay);
