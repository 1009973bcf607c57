/* The kiln command: choosing a subcommand, and reporting failure. */
#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

int run_help(void) {
    fputs("usage: kiln eval FORMULA [NAME=FILE | NAME=NUMBER]... [-o FILE] [--device DEVICE]\n"
          "                 [--seed N] [--grad NAME,...]\n"
          "       kiln explain FORMULA [ARGUMENT]... [--graph] [--tasks] [--program] [--nests]\n"
          "       kiln info\n"
          "       kiln --help | --version\n"
          "\n"
          "eval   Evaluates a formula in NumPy's notation, and prints the result, or each\n"
          "       array of the tuple that it ends in.\n"
          "         NAME=FILE        a .npy file, or FILE:MEMBER of a .npz, .safetensors or .gguf file\n"
          "                          or an index of shards. Quantised weights become float32, and a\n"
          "                          sparse matrix (.mtx, .mtx.gz or SciPy's .npz) is made dense\n"
          "         NAME=NUMBER      such as 3, -2.5, 1e-3, 2j, nan or true\n"
          "         -o, --output F   save the result as a .npy file instead, or its nonzeros as .mtx\n"
          "                          or .mtx.gz. A FILE or an F of - is .npy on standard input or output.\n"
          "                          A .npz or .safetensors file takes several results, named after\n"
          "                          their variables\n"
          "         --device D       cpu, cuda:N or opencl:N; the default is $KILN_DEVICE, else the\n"
          "                          first usable CUDA GPU, else the CPU\n"
          "         --seed N         make random draws repeat; without it, every run differs\n"
          "         --grad A,B       give instead the gradient in each of these operands, of a\n"
          "                          formula whose value is one number\n"
          "         --full           print every element, with every digit\n"
          "explain\n"
          "       Takes eval's arguments, and prints what that would run. It writes no file.\n"
          "         --tasks          each kernel: what it fuses, its bytes, and why each value is\n"
          "                          stored. This is the default\n"
          "         --graph          the graph, once simplified\n"
          "         --program        the slots of memory, and the tasks that use them\n"
          "         --nests          the program, with each kernel's loops\n"
          "info   Lists the devices and libraries found, and says why any is missing.\n"
          "\n"
          "examples:\n"
          "  kiln eval 'sum(exp(-a * x))' x=digits.npy a=0.5\n"
          "  kiln eval 'x - mean(x, axis=0)' x=digits.npy -o centred.npy --device cuda:0\n"
          "  kiln eval 'mean(normal(size=10**8) > 2)' --seed 1\n"
          "  kiln eval 'sum(exp(-a * x))' x=digits.npy a=0.5 --grad a\n"
          "  kiln eval 'loop(lambda y: (y + 2 / y) / 2, 6, 1.0)'\n"
          "  kiln explain 'm = mean(x, axis=0); m, x - m' x=digits.npy\n"
          "\n"
          "The exit status is 0 on success, 1 on failure, and 2 for a mistake in the arguments.\n",
          stdout);
    return EXIT_SUCCESS;
}

int complain(int exit_status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("kiln: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs(exit_status == EXIT_USAGE ? "\nTry 'kiln --help'.\n" : "\n", stderr);
    va_end(arguments);
    return exit_status;
}

static int run(int count, char **arguments) {
    if (count < 1) return complain(EXIT_USAGE, "a command is needed: eval, explain or info");
    const char *command = arguments[0];
    if (strcmp(command, "eval") == 0) return run_eval(count - 1, arguments + 1);
    if (strcmp(command, "explain") == 0) return run_explain(count - 1, arguments + 1);
    if (strcmp(command, "info") == 0) return run_info(count - 1, arguments + 1);
    if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0) return run_help();
    if (strcmp(command, "--version") != 0) return complain(EXIT_USAGE, "unknown command '%s'", command);
    printf("kiln %s\n", kn_version());
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    const int exit_status = run(argc - 1, argv + 1);
    if (exit_status == EXIT_SUCCESS && (fflush(stdout) != 0 || ferror(stdout)))
        return complain(EXIT_FAILURE, "cannot write to standard output: %s", strerror(errno));
    return exit_status;
}
