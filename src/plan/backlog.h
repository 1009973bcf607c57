/* Evaluating unasked, so that a program that never asks keeps its memory flat. */
#ifndef KILN_PLAN_BACKLOG_H
#define KILN_PLAN_BACKLOG_H

#include "graph/node.h"
#include "runtime/device.h"

/* The length at which a chain of pending nodes is cut, and the fewest summaries that may be too many. */
enum { PENDING_DEPTH = 96, FEW_SUMMARIES = 4 };

/* Whether limit_backlog has anything to look at, given a node that a handle is about to hold. */
static inline bool has_backlog(const node *newest) {
    return newest->depth >= PENDING_DEPTH ||
           (newest->device && newest->device->summaries.count >= FEW_SUMMARIES);
}

/* Needs the device's lock. */
kn_status limit_backlog(node *newest);

#endif
