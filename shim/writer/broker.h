/* The shim's side of format/broker.h. Signals must be blocked, since it holds a socket meanwhile.
 */
#pragma once

#include "base/sys.h"
#include "format/broker.h"

/* Returns a descriptor or a negative errno, and updates the request's pid. It waits for the broker,
 * but not for one that has ended, and only some seconds for one that is stopped. */
int broker_open(struct broker_request *request);

bool broker_is_running(void);
