/* The answers of `why`, as text and as JSON. */
#pragma once

#include "base/json.h"
#include "output/terminal.h"
#include "query/inquiry.h"

json_object *why_json(const struct run *run, const struct inquiry *inquiry,
                      const answer_list *answers);
void why_text(struct terminal *terminal, const struct run *run, const struct inquiry *inquiry,
              const answer_list *answers);
