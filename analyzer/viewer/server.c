#include "viewer/server.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include "base/text.h"
#include "viewer/checkpoint_document.h"

enum {
    IDLE_SECONDS = 60
};

struct server {
    const struct page_source *source;
    json_object *tab_documents; /* those that have been made, by name; under the source's lock */
    pthread_mutex_t replaying;  /* taken before that lock, so that no replay is made twice */
    struct secret token;
    const char *page;
    size_t page_size;
};

const char *const server_missing = NULL;

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               const char *body, size_t size)
{
    struct MHD_Response *response =
        must_exist(MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY));
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "X-Frame-Options", "DENY");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status,
                              const char *reason)
{
    return respond(connection, status, "text/plain; charset=utf-8", reason, strlen(reason));
}

static enum MHD_Result respond_json(struct MHD_Connection *connection, unsigned status,
                                    json_object *document)
{
    const char *text = json_spelled(document, false);
    return respond(connection, status, "application/json", text, strlen(text));
}

struct query {
    filter terms;
    struct range window;
    struct error error;
    bool moments, failed;
};

static enum MHD_Result take_argument(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    struct query *query = context;
    if (strcmp(name, "moments") == 0) {
        query->moments = true;
        return MHD_YES;
    }
    struct error error = {"is no filter"};
    int result =
        strcmp(name, "window") == 0 ? parse_time_range(value ?: "", &query->window, &error) : -1;
    for (enum filter_key key = 0; key < FILTER_KEYS; key++)
        if (strcmp(name, filter_key_names[key]) == 0)
            result = filter_add(&query->terms, key, value ?: "", &error);
    if (result < 0)
        query->failed = fail(&query->error, "%s %s", name, error.message);
    return query->failed ? MHD_NO : MHD_YES;
}

static enum MHD_Result answer_view(const struct server *server, struct MHD_Connection *connection)
{
    struct query query = {.window = {0, UINT64_MAX}};
    struct error error;
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_argument, &query);
    CLEANUP(json_release)
    json_object *document = query.failed ? NULL
                                         : view_document(server->source->history, &query.terms,
                                                         query.window, query.moments, &error);
    unsigned status = document ? MHD_HTTP_OK : MHD_HTTP_BAD_REQUEST;
    if (!document) {
        if (!query.failed)
            fail(&query.error, "the trace %s", error.message);
        AUTO_FREE char *message = text_from_bytes(query.error.message, strlen(query.error.message));
        json_put_text(document = json_new_object(), "error", message);
    }
    array_free(&query.terms);
    return respond_json(connection, status, document);
}

static const struct tab_document *tab_document_at(const char *path)
{
    for (const struct tab_document *each = tab_documents; each->name; each++)
        if (path[0] == '/' && strcmp(path + 1, each->name) == 0)
            return each;
    return NULL;
}

static enum MHD_Result answer_at(const struct server *server, struct MHD_Connection *connection,
                                 const char *path)
{
    if (strcmp(path, "/view") == 0)
        return answer_view(server, connection);
    const struct tab_document *tab = tab_document_at(path);
    if (tab)
        return respond_json(connection, MHD_HTTP_OK,
                            json_object_object_get(server->tab_documents, tab->name)
                                ?: json_put(server->tab_documents, tab->name,
                                            json_sealed(tab->make(server->source))));
    CLEANUP(json_release)
    json_object *named = *path == '/' ? checkpoint_document(server->source, path + 1) : NULL;
    if (named)
        return respond_json(connection, MHD_HTTP_OK, named);
    if (strcmp(path, "/") != 0)
        return refuse(connection, MHD_HTTP_NOT_FOUND,
                      "There is no such page. The URL ends in a slash.\n");
    return respond(connection, MHD_HTTP_OK, "text/html; charset=utf-8", server->page,
                   server->page_size);
}

/* Refusing other host names stops DNS rebinding. The port is ignored: a tunnel may change it. */
static bool is_this_machine(const char *host)
{
    const char *port = strchrnul(host[0] == '[' ? strchrnul(host, ']') : host, ':');
    AUTO_FREE char *name = format_string("%.*s", (int)(port - host), host);
    return strcmp(name, "127.0.0.1") == 0 || strcmp(name, "[::1]") == 0 ||
           strcasecmp(name, "localhost") == 0;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
    (void)version, (void)upload, (void)upload_size, (void)state;
    struct server *server = context;
    const size_t length = sizeof server->token.text - 1;
    if (!is_this_machine(
            MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST) ?: ""))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "This server answers only as 127.0.0.1, [::1] or localhost.\n");
    if (strlen(path) <= length || CRYPTO_memcmp(path + 1, server->token.text, length) != 0)
        return refuse(
            connection, MHD_HTTP_FORBIDDEN,
            "Use the whole URL that `heapsake view` printed. It is a new one each time the "
            "server starts.\n");
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "There is only GET.\n");
    path += 1 + length;
    const struct tab_document *tab = tab_document_at(path);
    bool replays = tab && tab->replays;
    if (replays)
        pthread_mutex_lock(&server->replaying);
    pthread_mutex_lock(server->source->lock);
    enum MHD_Result result = answer_at(server, connection, path);
    pthread_mutex_unlock(server->source->lock);
    if (replays)
        pthread_mutex_unlock(&server->replaying);
    return result;
}

/* libmicrohttpd could open the socket, but its later versions lose errno if bind fails. */
static int listen_on(struct sockaddr_in *address, struct error *error)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)address, sizeof *address) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)address, &(socklen_t){sizeof *address}) == 0)
        return listener;
    fail(error, "cannot listen on port %u: %m; choose another with --port",
         ntohs(address->sin_port));
    if (listener >= 0)
        close(listener);
    return -1;
}

int serve(const struct page_source *source, uint16_t port, void (*wait)(const char *url),
          struct error *error)
{
    struct sockaddr_in address = {AF_INET, htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = listen_on(&address, error);
    if (listener < 0)
        return -1;
    CLEANUP(json_release) json_object *made = json_new_object();
    struct page_source locked = *source;
    locked.lock = &(pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    struct server server = {&locked, made, PTHREAD_MUTEX_INITIALIZER, .token = secret_new()};
    AUTO_FREE char *text = NULL;
    FILE *page = must_exist(open_memstream(&text, &server.page_size));
    page_write(page, source);
    server.page = must_exist(fclose(page) == 0 ? text : NULL);

    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, 0, NULL,
                         NULL, answer, &server, MHD_OPTION_LISTEN_SOCKET, listener,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (!daemon)
        return fail(error, "cannot start the server");
    AUTO_FREE char *url =
        format_string("http://127.0.0.1:%u/%s/", ntohs(address.sin_port), server.token.text);
    wait(url);
    MHD_stop_daemon(daemon);
    return 0;
}
