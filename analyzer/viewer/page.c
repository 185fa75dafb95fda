#include "viewer/page.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <sys/random.h>

#include "viewer/checkpoint_document.h"

enum {
    VIEWS_OF_A_KIND_MAX = 200
};

const struct tab_document tab_documents[] = {{"findings", findings_document, true},
                                             {"resident", resident_document, false},
                                             {"changes", changes_document, false},
                                             {0}};

struct secret secret_new(void)
{
    uint64_t bits[2];
    struct secret secret;
    if (getentropy(bits, sizeof bits) != 0) {
        perror("heapsake: the kernel gave no random bytes");
        exit(2);
    }
    snprintf(secret.text, sizeof secret.text, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return secret;
}

static bool has_extension(const struct page_file *file, const char *extension)
{
    return strcmp(strrchr(file->name, '.'), extension) == 0;
}

static void put_files(FILE *out, const char *extension)
{
    for (const struct page_file *file = page_files; file->name; file++)
        if (has_extension(file, extension))
            fputs(file->text, out);
}

/* Escapes every "<", so that a name such as "</script>" cannot end the element. */
static void put_json_script(FILE *out, const char *attributes, json_object *value)
{
    fprintf(out, "<script %s>", attributes);
    for (const char *text = json_spelled(value, false); *text;) {
        size_t plain = strcspn(text, "<");
        fwrite(text, 1, plain, out);
        if (text[plain])
            fputs("\\u003c", out);
        text += plain + (text[plain] != '\0');
    }
    fputs("</script>\n", out);
    json_object_put(value);
}

static void put_document(FILE *out, const char *name, json_object *document)
{
    AUTO_FREE char *attributes = format_string("type=\"application/json\" id=\"%s\"", name);
    put_json_script(out, attributes, document);
}

/* Maps heapsake/PATH to a data: URL for each module, so that one file holds them with no bundler.
 */
static json_object *import_map(void)
{
    json_object *map = json_new_object(), *imports = json_put_object(map, "imports");
    for (const struct page_file *file = page_files; file->name; file++) {
        if (!has_extension(file, ".js"))
            continue;
        size_t size = strlen(file->text);
        AUTO_FREE unsigned char *encoded = allocate(size / 3 + 2, 4);
        EVP_EncodeBlock(encoded, (const unsigned char *)file->text, (int)size);
        AUTO_FREE char *name = format_string("heapsake/%s", file->name);
        AUTO_FREE char *url =
            format_string("data:text/javascript;charset=utf-8;base64,%s", encoded);
        json_put_text(imports, name, url);
    }
    return map;
}

static const struct range whole_run = {0, UINT64_MAX};

struct built_in {
    const struct history *history;
    json_object *views;
    json_object *total_bytes; /* the unfiltered view's */
    struct names seen;        /* of the kind that is being added */
    struct parts parts;       /* likewise, once one has been seen */
    size_t left_out;
};

static void add_view(struct built_in *built_in, enum filter_key key, const char *name)
{
    if (!built_in->parts.history)
        built_in->parts = parts_make(built_in->history, key);
    const filter terms = {&(struct term){key, .text = name}, .count = 1};
    CLEANUP(selection_free) struct selection selection;
    if (selection_of_part(&selection, &built_in->parts, &terms, &(struct error){0}) < 0)
        return;
    json_object *view = selection_document(&selection, whole_run, false);
    /* An owner or a phase is drawn in front of the whole heap. */
    if (key != FILTER_PROCESS)
        json_put(json_child(view, "timeline"), "total_bytes",
                 json_object_get(built_in->total_bytes));
    json_put(built_in->views, NULL, json_sealed(view));
}

static void end_kind(struct built_in *built_in)
{
    names_free(&built_in->seen);
    parts_free(&built_in->parts);
    built_in->parts = (struct parts){0};
}

static void offer_view(struct built_in *built_in, enum filter_key key, const char *name)
{
    size_t known = built_in->seen.texts.count;
    if (names_intern(&built_in->seen, name, strlen(name)) <= known)
        return;
    if (known < VIEWS_OF_A_KIND_MAX)
        add_view(built_in, key, name);
    else
        built_in->left_out++;
}

static void add_offline_views(struct built_in *built_in, const struct run *run)
{
    ARRAY_EACH (process, &run->processes)
        ARRAY_EACH (phase, &(*process)->phases)
            offer_view(built_in, FILTER_PHASE, phase->path);
    if (built_in->seen.texts.count)
        offer_view(built_in, FILTER_PHASE, NO_PHASE);
    end_kind(built_in);
    if (built_in->history->owners.list.count > 1)
        ARRAY_EACH (owner, &built_in->history->owners.list)
            offer_view(built_in, FILTER_OWNER, *owner);
    end_kind(built_in);
    for (size_t i = 0; run->processes.count > 1 && i < run->processes.count; i++) {
        AUTO_FREE char *key = run_process_key(run, run->processes.items[i]);
        offer_view(built_in, FILTER_PROCESS, key);
    }
    end_kind(built_in);
}

static json_object *views_document(const struct history *history, bool served)
{
    json_object *document = json_new_object();
    struct built_in built_in = {history, .views = json_put_array(document, "views")};
    json_object *whole =
        view_document(history, &(filter){0}, whole_run, served, &(struct error){0});
    json_put(built_in.views, NULL, whole);
    built_in.total_bytes = json_child(json_child(whole, "timeline"), "total_bytes");
    if (!served)
        add_offline_views(&built_in, history->run);
    json_put_bool(document, "served", served);
    json_put_number(document, "left_out", built_in.left_out);
    return document;
}

void page_write(FILE *out, const struct page_source *source)
{
    struct secret nonce = secret_new();
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'nonce-%1$s'; style-src 'nonce-%1$s'; connect-src 'self'; img-src data:; "
            "base-uri 'none'; form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"referrer\" content=\"no-referrer\">\n"
            "<title>heapsake</title>\n<link rel=\"icon\" href=\"data:,\">\n"
            "<style nonce=\"%1$s\">\n",
            nonce.text);
    put_files(out, ".css");
    fputs("</style>\n</head>\n<body>\n", out);
    put_files(out, ".html");
    AUTO_FREE char *attributes = format_string("type=\"importmap\" nonce=\"%s\"", nonce.text);
    put_json_script(out, attributes, import_map());
    put_document(out, "run", run_document(source));
    put_document(out, "views", views_document(source->history, source->served));
    for (const struct tab_document *each = tab_documents; !source->served && each->name; each++)
        put_document(out, each->name, each->make(source));
    if (!source->served)
        put_checkpoint_documents(out, source, put_document);
    fprintf(out,
            "<script type=\"module\" nonce=\"%s\">import \"heapsake/main.js\";</script>\n"
            "</body>\n</html>\n",
            nonce.text);
}
