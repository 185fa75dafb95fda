/* The ways in which a program says that blocks are no leak. */
#pragma once

enum exemption {
    EXEMPT_NOT,
    EXEMPT_BLOCK,  /* heapsake_ignore */
    EXEMPT_SCOPE,  /* between heapsake_ignore_begin and its end */
    EXEMPT_REGION, /* a root region points to them */
};
