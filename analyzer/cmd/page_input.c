#include "cmd/page_input.h"

#include "cmd/filtering.h"
#include "cmd/scratch.h"
#include "viewer/checkpoint_document.h"

void page_input_load(struct page_input *input, struct page_source wanted, unsigned extras)
{
    *input = (struct page_input){.source = wanted};
    struct page_source *source = &input->source;
    source->is_piped = !is_rereadable(source->path);
    /* Only the findings need the copy. */
    source->copy = !source->is_piped || scratch_is_writable() ? copy_of_pipe(source->path) : NULL;
    source->history = &input->history;
    if (source->base_path) {
        source->base = &input->base;
        load_history(&input->base, &input->base_run, source->base_path,
                     (struct replay_options){progress_of_reading, .question.top = 1}, false);
    }
    struct question question = page_question(source->top);
    question.extras |= extras;
    /* A report in JSON must be the same with a page as without. */
    if (extras)
        question.kind_folding = FOLD_NOTHING;
    load_history(&input->history, &input->run, source->path,
                 (struct replay_options){progress_of_reading, question, .copy = source->copy},
                 false);
}

void page_input_free(struct page_input *input)
{
    history_free(&input->history);
    history_free(&input->base);
    run_free(&input->run);
    run_free(&input->base_run);
}
