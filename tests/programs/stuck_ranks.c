// With "hang", the ranks wait for ever, and are deaf to requests to stop.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "hang") == 0) {
        signal(SIGTERM, SIG_IGN);
        printf("pid %d\n", getpid());
        fflush(stdout);
        for (;;) pause();
    }
    MPI_Finalize();
}
