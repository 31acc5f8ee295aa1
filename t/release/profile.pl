# The documented "perf report" prints the share of the server's own CPU time
# that goes to finding victims.  The page records the whole machine, as root.
# We run its command without that, on processes that we start, and sample more
# often, since they are short.
use strict;
use warnings FATAL => 'all';

use Cwd 'abs_path';
use DocBlocks;
use NewUser;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $dir = abs_path(PostgreSQL::Test::Utils::tempdir);
my $block = doc_code('docs/do-i-need-it.md', 'sh', 'perf report');
my ($options, $report) = $block =~ /^sudo perf record --all-cpus (.*?) -- sleep \d+\nsudo (perf report.*)/s
  or die "unexpected commands: $block";
my $record = "perf record $options --freq 499 --event cpu-clock:u --user-callchains --output perf.data";

plan skip_all => 'needs perf, and kernel.perf_event_paranoid of at most 2'
  unless (shell($dir, 'perf record --event cpu-clock:u --output perf.data -- true'))[0];

my $node = start_node('stock', stock => 1, preload => '');
$node->stop;

append_to_file(
	"$dir/load.sql", q{SELECT probe_set_usage(0), probe_sweep(3000000)
SELECT sum(sqrt(g)) FROM (SELECT generate_series(1, 1000000) AS g) AS numbers
});
symlink $node->installed_command('postgres'), "$dir/$_"
  or die "could not make a link: $!"
  for qw(postgres postmaster bystander);

# Some packages start the server as "postmaster".  The bystander has the same
# symbols under another name, as other programs have libc's and the kernel's.
for my $name ('postgres', 'postmaster')
{
	shell_ok(
		"$name: recorded",
		$dir,
		qq{$record -- sh -ec 'for name in bystander $name; do ./\$name --single postgres <load.sql; done'},
		PGDATA => $node->data_dir);

	my ($stacks) = run_command([ qw(perf script --no-inline -F), 'comm,ip,sym', "--input=$dir/perf.data" ]);
	my @samples = grep { /\A$name\b/ } split /\n\n/, $stacks;

	# The test module's stub, StrategyGetBuffer@plt, is another symbol.
	my $truth = 100 * grep({ /\bStrategyGetBuffer$/m } @samples) / @samples;

	# Given a pipe, perf would read that instead of its file.
	my ($printed) = shell_ok("$name: reported", $dir, "exec </dev/null; $report") =~ /^ *([\d.]+)%/m;

	ok($truth > 1 && abs(($printed // 0) - $truth) < 0.5,
		sprintf('%s: %.1f%% of the samples show as %s%%', $name, $truth, $printed // 'no'));
}

done_testing();
