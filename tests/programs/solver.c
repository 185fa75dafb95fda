/* Stands for one rank of an MPI job. The mesh is split badly: rank 2 gets eight times its share. */
#include <stdlib.h>

enum {
    SHARE_BYTES = 4 << 20
};

static void *load_mesh(int rank)
{
    return malloc(rank == 2 ? 8 * SHARE_BYTES : SHARE_BYTES + 4096 * rank);
}

static void *make_halo(void)
{
    return malloc(SHARE_BYTES / 4);
}

int main(void)
{
    void *mesh = load_mesh(atoi(getenv("OMPI_COMM_WORLD_RANK") ?: "0")), *halo = make_halo();
    free(mesh);
    free(halo);
    return 0;
}
