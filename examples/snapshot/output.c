#include "output.h"

#include <heapsake.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>

#include "model/checked.h"

struct output {
    EVP_MD_CTX *digest;
    FILE *copy;
};

static void require_digest(int succeeded)
{
    if (!succeeded)
        errx(EXIT_FAILURE, "OpenSSL cannot compute a SHA-256");
}

struct output *output_new(FILE *copy)
{
    /* OpenSSL builds its tables on first use. An owner keeps them out of the model's figures. */
    heapsake_owner_push("digest");
    /* The machine's configuration file would make the figures differ from machine to machine. */
    require_digest(OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL));
    struct output *output = checked(malloc(sizeof *output));
    *output = (struct output){.digest = checked(EVP_MD_CTX_new()), .copy = copy};
    require_digest(EVP_DigestInit_ex(output->digest, EVP_sha256(), NULL));
    heapsake_owner_pop();
    return output;
}

static void add_text(struct output *output, const char *text)
{
    require_digest(EVP_DigestUpdate(output->digest, text, strlen(text)));
    if (output->copy && fputs(text, output->copy) == EOF)
        err(EXIT_FAILURE, "cannot write the dump");
}

void output_add_summary(struct output *output, const struct snapshot *snapshot)
{
    char *summary = snapshot_summary(snapshot);
    add_text(output, summary);
    add_text(output, "\n");
    free(summary);
}

void output_add_pages(struct output *output, const struct snapshot *snapshot)
{
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        for (size_t number = 1; number <= snapshot_page_count(snapshot, section); number++) {
            const char *error;
            char *page = snapshot_page(snapshot, section_name(section), number, &error);
            if (!page)
                errx(EXIT_FAILURE, "%s", error);
            add_text(output, page);
            free(page);
        }
    }
}

void output_finish(struct output *output)
{
    unsigned char hash[SHA256_DIGEST_LENGTH];
    require_digest(EVP_DigestFinal_ex(output->digest, hash, NULL));
    EVP_MD_CTX_free(output->digest);
    free(output);

    char hex[2 * sizeof hash + 1];
    for (size_t i = 0; i < sizeof hash; i++)
        snprintf(hex + 2 * i, 3, "%02x", hash[i]);
    heapsake_label("output_sha256", hex);
    puts(hex);
}
