/* The members that a keyframe stores. This is a released format: add a column only at the end of
 * its table, and to docs/trace-format.md. A test fails if a member of one of these structs is
 * neither in its table nor in the comment above that, which says how a reader comes by it. */
#include "replay/keyframe.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of members */
#define COLUMN(kind, member, ...) \
    {kind, offsetof(ROW, member), .size = sizeof(((ROW *)0)->member), __VA_ARGS__}
#define NUMBER(member) COLUMN(COLUMN_NUMBER, member)
#define STEP(member) COLUMN(COLUMN_STEP, member)
#define SIGNED(member) COLUMN(COLUMN_SIGNED, member)
#define FLAG(member) COLUMN(COLUMN_FLAG, member)
#define REAL(member) COLUMN(COLUMN_REAL, member)
#define TEXT(member) COLUMN(COLUMN_TEXT, member)
#define OPTIONAL(member) COLUMN(COLUMN_OPTIONAL_TEXT, member)
#define CHARACTERS(member) COLUMN(COLUMN_CHARACTERS, member)
#define BYTES(member) COLUMN(COLUMN_BYTES, member)
#define STACK(member) COLUMN(COLUMN_INDEX, member, .translation = OF_STACKS)
#define CALL(member) COLUMN(COLUMN_INDEX, member, .translation = OF_CALLS)
#define TABLE(member, name) COLUMN(COLUMN_TABLE, member, .rows = &name##_layout)

/* Structs that are members of several others. */
#define AMOUNT(m) NUMBER(m.blocks), NUMBER(m.bytes)
#define ESTIMATE(m) AMOUNT(m.amount), REAL(m.variance)
#define USAGE(m) STEP(m.stamp), STEP(m.time_ns), STEP(m.cpu_ns), STEP(m.rss_bytes)
#define FACTS(m) NUMBER(m.pid), NUMBER(m.parent_pid), NUMBER(m.start_stamp), NUMBER(m.start_ns), \
    NUMBER(m.fork_stamp), NUMBER(m.cut_stamp), NUMBER(m.clock), NUMBER(m.flags), \
    CHARACTERS(m.allocator)
#define ENDING(m) NUMBER(m.ending), NUMBER(m.fate), NUMBER(m.exit_status), NUMBER(m.lost), \
    FLAG(m.recorded)
#define MEMORY(m) TABLE(m.blocks, stored_block), TABLE(m.mappings, mapping), \
    TABLE(m.pieces, extent), TABLE(m.backings, extent), TABLE(m.heap_pages, extent), \
    TABLE(m.erased, erased_hits), TABLE(m.roots, named_root), TABLE(m.root_regions, root_region)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The columns of a table whose rows are of the type ROW. */
#define LAYOUT(...) \
    {sizeof(ROW), (const struct column[]){__VA_ARGS__}, \
     sizeof((const struct column[]){__VA_ARGS__}) / sizeof(struct column)}
#define LIST_OF(kind, type) {sizeof(type), &(const struct column){kind, .size = sizeof(type)}, 1}

static const struct layout text_layout = LIST_OF(COLUMN_TEXT, const char *);
static const struct layout optional_text_layout = LIST_OF(COLUMN_OPTIONAL_TEXT, const char *);
static const struct layout signed_number_layout = LIST_OF(COLUMN_SIGNED, int64_t);

#define ROW struct call
static const struct layout call_layout = LAYOUT(NUMBER(module_key), STEP(address));

#undef ROW
#define ROW struct stored_stack
static const struct layout stored_stack_layout = LAYOUT(STEP(parent), NUMBER(call));

#undef ROW
#define ROW struct stored_stacks
const struct layout stored_stacks_layout = LAYOUT(TABLE(calls, call), TABLE(stacks, stored_stack));

#undef ROW
#define ROW struct label
static const struct layout label_layout = LAYOUT(TEXT(key), TEXT(value));

#undef ROW
#define ROW struct launch
static const struct layout launch_layout = LAYOUT(NUMBER(pid), TEXT(program), FLAG(denied));

#undef ROW
#define ROW struct interval
/* `imports` serves explain, which looks only at what follows a keyframe. */
static const struct layout interval_layout = LAYOUT(
    STEP(peak_bytes), STEP(rss_bytes), STEP(allocations));

#undef ROW
#define ROW struct owner
/* `has_changed`, `folded_allocated` and `folded_bytes` follow from the figures and the steps. */
static const struct layout owner_layout = LAYOUT(
    TEXT(name), NUMBER(allocations), NUMBER(allocated_bytes), NUMBER(live_bytes),
    NUMBER(peak_bytes), NUMBER(mapped_bytes), NUMBER(peak_mapped_bytes), NUMBER(recent_peak),
    FLAG(is_derived));

#undef ROW
#define ROW struct site
/* `tally.peaks` starts again from 0. */
static const struct layout site_layout = LAYOUT(
    STACK(stack), AMOUNT(tally.allocated), AMOUNT(tally.live), AMOUNT(tally.at_peak),
    NUMBER(tally.short_lived));

#undef ROW
#define ROW struct mapping_site
static const struct layout mapping_site_layout = LAYOUT(
    STACK(stack), NUMBER(calls), NUMBER(bytes), NUMBER(peak_bytes));

#undef ROW
#define ROW struct unjoined_site
static const struct layout unjoined_site_layout = LAYOUT(
    STACK(stack), NUMBER(threads), NUMBER(stack_bytes));

#undef ROW
#define ROW struct phase_owner
/* `index` is found by the name. */
static const struct layout phase_owner_layout = LAYOUT(
    OPTIONAL(name), NUMBER(allocations), NUMBER(allocated_bytes), NUMBER(peak_bytes),
    NUMBER(end_bytes));

#undef ROW
#define ROW struct phase_counter
/* `index` is found by the name. */
static const struct layout phase_counter_layout = LAYOUT(TEXT(name), SIGNED(peak), SIGNED(end));

#undef ROW
#define ROW struct phase
/* `knows_leaks` and `leaked_bytes` come from a scan. */
static const struct layout phase_layout = LAYOUT(
    TEXT(path), TEXT(name), STEP(parent), NUMBER(depth), STEP(serial), FLAG(unfinished),
    FLAG(is_case), FLAG(is_skipped), STEP(start_bytes), STEP(peak_bytes), STEP(end_bytes),
    NUMBER(allocations), NUMBER(allocated_bytes), NUMBER(frees), NUMBER(retained_bytes),
    NUMBER(unfreed_bytes), NUMBER(loop.number), FLAG(loop.is_running), AMOUNT(loop.allocated),
    NUMBER(loop.iterations), STEP(start_mapped_bytes), STEP(peak_mapped_bytes),
    STEP(end_mapped_bytes), NUMBER(retained_mapped_bytes), STEP(peak_rss_bytes), USAGE(start),
    USAGE(end), TABLE(owners, phase_owner), TABLE(counters, phase_counter), NUMBER(merged.count),
    NUMBER(merged.added_peak_bytes), NUMBER(merged.wall_ns), FLAG(merged.is_mixed));

#undef ROW
#define ROW struct counter
/* `has_changed` is taken to be true, and `folded_value` is the sum of its steps. */
static const struct layout counter_layout = LAYOUT(
    TEXT(name), SIGNED(value), SIGNED(min), SIGNED(max), SIGNED(recent_max));

#undef ROW
#define ROW struct level_step
static const struct layout level_step_layout = LAYOUT(STEP(serial), SIGNED(change), NUMBER(index));

#undef ROW
#define ROW struct thread
static const struct layout thread_layout = LAYOUT(
    STEP(tid), OPTIONAL(name), FLAG(ended), STEP(start_stamp), STEP(end_stamp), NUMBER(allocations),
    NUMBER(allocated_bytes));

#undef ROW
#define ROW struct checkpoint
/* The rest comes from its scan, if that is kept. */
static const struct layout checkpoint_layout = LAYOUT(
    TEXT(name), OPTIONAL(phase), STEP(occurrence), FLAG(at_exit), FLAG(judges_leaks), FLAG(abrupt),
    FLAG(automatic), STEP(stamp), STEP(end_stamp), NUMBER(pause_ns), AMOUNT(live));

#undef ROW
#define ROW struct mark_share
static const struct layout mark_share_layout = LAYOUT(STACK(stack), NUMBER(after), ESTIMATE(live));

#undef ROW
#define ROW struct mark
static const struct layout mark_layout = LAYOUT(
    TEXT(name), NUMBER(kind), NUMBER(number), NUMBER(occurrence), NUMBER(stamp), ESTIMATE(live),
    TABLE(shares, mark_share));

#undef ROW
#define ROW struct process
/* `complete`, `signal`, `exited_unseen`, `is_commands_own` and `death_is_excused` are judged at the
 * end. `exec.pid` is 0, `timeline.start` and `timeline.end` follow from the rest, and
 * `needs_addresses` is only for pack. `script_end_stamp` serves explain. `image_number` is
 * given as it is added to the run. */
static const struct layout process_layout = LAYOUT(
    FACTS(facts), TEXT(allocator), TABLE(command, text), TABLE(labels, label), ENDING(end),
    FLAG(meant_to_die), OPTIONAL(exec.program), FLAG(exec.denied), TABLE(children, launch),
    FLAG(had_unseen_child), FLAG(had_other_namespace), FLAG(is_explained), FLAG(exec_is_traced),
    FLAG(had_traced_child), NUMBER(untraced_bytes), NUMBER(vanished_bytes), NUMBER(audit_faults),
    TABLE(warnings, text), NUMBER(totals.allocations), NUMBER(totals.allocated_bytes),
    NUMBER(totals.frees), NUMBER(totals.short_lived), NUMBER(totals.live_bytes),
    NUMBER(totals.live_blocks), NUMBER(totals.peak_bytes), NUMBER(totals.inherited_bytes),
    NUMBER(totals.unknown_frees), NUMBER(totals.unknown_retags), NUMBER(totals.missed_frees),
    NUMBER(totals.peak_rss_bytes), NUMBER(totals.tracer_bytes), NUMBER(totals.stack_table_bytes),
    NUMBER(totals.mapped_bytes), NUMBER(totals.peak_mapped_bytes), NUMBER(totals.file_mapped_bytes),
    NUMBER(totals.peak_file_mapped_bytes), NUMBER(totals.peak_allocator_mapped_bytes),
    NUMBER(totals.unjoined_threads), NUMBER(totals.unjoined_stack_bytes),
    NUMBER(totals.end_rss_bytes), NUMBER(totals.cpu_ns), NUMBER(peak_stamp), NUMBER(last_stamp),
    NUMBER(last_time_ns), NUMBER(peak_phase), NUMBER(current_phase), REAL(ns_per_stamp),
    NUMBER(timeline.length), NUMBER(timeline.last_rss), TABLE(timeline.intervals, interval),
    TABLE(owners, owner), TABLE(owner_rules, text), TABLE(sites, site),
    TABLE(mapping_sites, mapping_site), TABLE(file_mapping_sites, mapping_site),
    TABLE(unjoined_sites, unjoined_site), TABLE(phases, phase), TABLE(counters, counter),
    TABLE(threads, thread), NUMBER(dropped_threads), NUMBER(sample_bytes), FLAG(no_stacks),
    FLAG(scanning), TABLE(sentinels, optional_text), OPTIONAL(hidden_leaks), FLAG(has_stray_loop),
    FLAG(leak_checks_are_off), BYTES(suppressions), TABLE(checkpoints, checkpoint),
    NUMBER(dropped_checkpoints), TABLE(marks.list, mark), NUMBER(marks.count),
    FLAG(oom_killed), NUMBER(last_reading), NUMBER(end_phase), TABLE(owner_steps, level_step),
    TABLE(counter_steps, level_step));

#undef ROW
#define ROW struct stored_block
static const struct layout stored_block_layout = LAYOUT(
    SIGNED(gap), NUMBER(size), NUMBER(slack), NUMBER(source), NUMBER(era), NUMBER(owner),
    NUMBER(flags));

#undef ROW
#define ROW struct mapping
static const struct layout mapping_layout = LAYOUT(
    STEP(start), STEP(end), STACK(stack), NUMBER(owner), NUMBER(phase), FLAG(allocators),
    FLAG(of_file));

#undef ROW
#define ROW struct extent
static const struct layout extent_layout = LAYOUT(STEP(start), STEP(end), STEP(block));

#undef ROW
#define ROW struct erased_hits
/* `site` is known only if a question asks for it. */
static const struct layout erased_hits_layout = LAYOUT(OPTIONAL(sentinel), NUMBER(count));

#undef ROW
#define ROW struct named_root
static const struct layout named_root_layout = LAYOUT(TEXT(name), NUMBER(address));

#undef ROW
#define ROW struct root_region
static const struct layout root_region_layout = LAYOUT(NUMBER(start), NUMBER(end));

#undef ROW
#define ROW struct joinable
static const struct layout joinable_layout = LAYOUT(
    NUMBER(handle), SIGNED(unjoined), NUMBER(tid), STACK(stack), NUMBER(stack_bytes), FLAG(ended));

#undef ROW
#define ROW struct lane_context
static const struct layout lane_context_layout = LAYOUT(
    NUMBER(thread), NUMBER(tid), NUMBER(owner), FLAG(ignores), NUMBER(resizing),
    NUMBER(resizing_owner), TABLE(remapping, mapping), NUMBER(remapping_start),
    NUMBER(remapping_end));

#undef ROW
#define ROW struct open_phase
static const struct layout open_phase_layout = LAYOUT(
    NUMBER(number), TABLE(owners, phase_owner), TABLE(counter_peaks, signed_number),
    TABLE(counters, phase_counter));

#undef ROW
#define ROW struct newest_block
/* `counts` is true unless there is a mask. */
static const struct layout newest_block_layout = LAYOUT(NUMBER(address));

#undef ROW
#define ROW struct local_frame
/* `frame` is that of the call. */
static const struct layout local_frame_layout = LAYOUT(CALL(call));

#undef ROW
#define ROW struct local_stack
static const struct layout local_stack_layout = LAYOUT(STACK(stack), NUMBER(source));

#undef ROW
#define ROW struct local_path
static const struct layout local_path_layout = LAYOUT(STEP(path), STEP(depth));

#undef ROW
#define ROW struct call_path
static const struct layout call_path_layout = LAYOUT(STEP(parent), CALL(call));

#undef ROW
#define ROW struct source
/* `site` depends on what the reader hides. */
static const struct layout source_layout = LAYOUT(STACK(whole_stack), STEP(path), NUMBER(owner));

#undef ROW
#define ROW struct era
static const struct layout era_layout = LAYOUT(STEP(phase), STEP(checkpoints_before));

#undef ROW
#define ROW struct keyed_name
static const struct layout keyed_name_layout = LAYOUT(NUMBER(key), TEXT(name));

#undef ROW
#define ROW struct kept_scan
const struct layout kept_scan_layout = LAYOUT(
    NUMBER(checkpoint), FLAG(ended), MEMORY(memory), TABLE(sentinels, optional_text), NUMBER(frees),
    NUMBER(peak_bytes), BYTES(notes));

#undef ROW
#define ROW struct stored_image
/* `memory` has the image's `blocks`, `mappings`, `pools`, `heap_pages`, `residue`, `roots` and
 * `root_regions`. Its `replay`, `observer_state`, `forks` and `snapshot` are linked again. These
 * are indexes: `thread_by_slot`, `owner_finder`, `site_by_stack`, `mapping_site_by_stack`,
 * `owner_by_name`, `counter_by_name` and `thread_by_tid`. These are counted again: `history_kept`,
 * `excluded_bytes`, `whole_peak`, `combined_bytes`, `uncombined_peak`, `owner_rows`,
 * `counter_rows`, `changed_owners` and `changed_counters`. */
static const struct layout stored_image_layout = LAYOUT(
    NUMBER(process), MEMORY(memory), TABLE(checkpoint_counts, keyed_name),
    TABLE(image.joins.list, joinable), NUMBER(image.resized_alignment),
    TABLE(image.lanes, lane_context), TABLE(image.open_phases, open_phase),
    TABLE(image.scans, kept_scan), TABLE(image.newest_by_thread, newest_block),
    TABLE(image.frames, local_frame), TABLE(image.stacks, local_stack),
    TABLE(image.paths_by_stack, local_path), TABLE(image.call_paths, call_path),
    TABLE(image.sources, source), NUMBER(image.inherited_sources), NUMBER(image.undefined_source),
    FLAG(image.checked_leaks_early), BYTES(image.command), NUMBER(image.command_split),
    TABLE(image.eras, era), NUMBER(image.phases_too_deep), NUMBER(image.phases_begun),
    NUMBER(image.samples_seen), USAGE(image.usage), NUMBER(image.clock_stamp),
    NUMBER(image.clock_ns), NUMBER(image.recent_peak), NUMBER(image.recent_rss));

#undef ROW
#define ROW struct open_at_fork
static const struct layout open_at_fork_layout = LAYOUT(TEXT(name), FLAG(is_case));

#undef ROW
#define ROW struct stored_change
const struct layout stored_change_layout = LAYOUT(
    STEP(stamp), FLAG(live), TABLE(block, stored_block), TABLE(mapping, mapping),
    TABLE(piece, extent));

#undef ROW
#define ROW struct stored_fork
/* `memory` has the fork's `blocks`, `mappings`, `pieces`, `heap_pages`, `residue`, `roots` and
 * `root_regions`. It is not `claimed`. `source_by_parents` and `path_by_parents` are caches. */
static const struct layout stored_fork_layout = LAYOUT(
    NUMBER(parent), MEMORY(memory), TABLE(changes, stored_change), NUMBER(fork.stamp),
    NUMBER(fork.child_pid), FLAG(fork.under_way), TABLE(fork.sources, source),
    TABLE(fork.call_paths, call_path), TABLE(fork.phases, open_at_fork), BYTES(fork.command));

#undef ROW
#define ROW struct saved_slice
static const struct layout saved_slice_layout = LAYOUT(
    FLAG(starts_chunk), NUMBER(base_stamp), BYTES(records));

#undef ROW
#define ROW struct saved_lane
static const struct layout saved_lane_layout = LAYOUT(
    NUMBER(number), NUMBER(sequence), NUMBER(received), NUMBER(state.stamp), NUMBER(state.address),
    NUMBER(state.stack), TABLE(slices, saved_slice));

#undef ROW
#define ROW struct saved_stream
/* `consumer` is its image. */
const struct layout saved_stream_layout = LAYOUT(
    NUMBER(number), FACTS(facts), ENDING(end), FLAG(damaged), FLAG(begun),
    TABLE(lanes, saved_lane));

#undef ROW
#define ROW struct dropped_program
static const struct layout dropped_program_layout = LAYOUT(
    OPTIONAL(path), NUMBER(images), NUMBER(allocations), NUMBER(allocated_bytes),
    NUMBER(peak_bytes));

#undef ROW
#define ROW struct keyframe
/* The run's `stacks`, `type_evidence`, `root_evidence` and `launched_pid` come from entries, as do
 * the replay's `launch`, `wait_status`, `last_name` and `child_faults`. Its `name_by_key`, `calls`
 * and `merge` are tables of their own. `live_bytes`, `path_bytes`, `event_stamp` and `event_ns`
 * start again. The rest is the reader's own: `run`, `question`, `observer`, `mask`, `hiding`,
 * `kind_hiding`, `masked_blocks_seen`, `history`, `follows`, `emits_blocks`, `scan_bytes_max`,
 * `block_event`, `read_ahead`, `passed`, `keyframe`, `is_restoring`, `has_damaged_keyframe` and
 * `earlier_gaps`. The run's `images_by_pid` and `outer_paths` follow from its processes. */
const struct layout keyframe_layout = LAYOUT(
    NUMBER(run.dropped.max_bytes), NUMBER(run.dropped.stamp), NUMBER(run.dropped.allocations),
    TABLE(run.dropped.programs, dropped_program), NUMBER(run.dropped.killed_images),
    TABLE(run.gaps, text), NUMBER(run.combined_peak_bytes), NUMBER(run.start_ns),
    NUMBER(run.start_stamp), REAL(run.ns_per_stamp), NUMBER(run.unix_offset_ns),
    NUMBER(clock_stamp), NUMBER(clock_ns), NUMBER(skipped_ids), TABLE(names, keyed_name),
    TABLE(processes, process), TABLE(streams, saved_stream), TABLE(images, stored_image),
    TABLE(forks, stored_fork));
/* clang-format on */
