# numa_interleave and prefault, as far as one NUMA node can show them.
use strict;
use warnings FATAL => 'all';

use NumaTest;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $problem = interleave_problem();
my @both = qw(clocksweep_batch.numa_interleave=on clocksweep_batch.prefault=on);

sub is_placed
{
	my ($node, $megabytes, $when) = @_;
	my $resident = resident_mb($node);

	cmp_ok($resident, '>=', $megabytes, "$resident MB are resident $when");
  SKIP:
	{
		skip $problem, 1 if $problem;
		like(policies($node), qr/^interleave:[\d,-]+$/,
			"one mapping alone is interleaved $when");
	}
	return;
}

my $node = numa_node('main', conf => 'shared_buffers = 1GB');
cmp_ok(resident_mb($node), '<', 100, 'the pool is untouched by default');
SKIP:
{
	skip $problem, 1 if $problem;
	is(policies($node), '', 'and has no policy');
}

my $log = restart_under($node, \@both);
like(
	$log,
	qr/LOG: .* prefaulted 1032 MB for the buffer pool/,
	'blocks and descriptors are prefaulted');
is_placed($node, 1032, 'after start-up');

restart_under($node, [ @both, qw(shared_buffers=20011 shared_memory_type=sysv) ]);
is_placed($node, 156, 'in System V memory');
crash($node);
is_placed($node, 156, 'after a crash');

$log = restart_under($node, [ @both, 'shared_buffers=16' ]);
unlike(
	$log,
	$problem ? qr/could not prefault/ : qr/WARNING/,
	'the smallest pool can be placed');

$log = restart_under($node, \@both, qw(t/lib/deny madvise EINVAL));
like(
	$log,
	qr/WARNING: .* could not prefault .*: Invalid argument\n.*\n.*HINT: .* 5\.14/,
	'a kernel that cannot prefault draws a warning');
is(status($node, 'active'), 't', 'and the server runs');

SKIP:
{
	skip $problem, 3 if $problem;
	$log = restart_under(
		$node,
		[ @both, 'shared_buffers=20011' ],
		qw(t/lib/deny mbind EPERM));
	like(
		join('', $log =~ /WARNING: (.*)/g),
		qr/^ *\w+ could not interleave [\w ]+: mbind\(\) failed: Operation not permitted$/,
		'a denied mbind draws one warning');
	is(status($node, 'active'), 't', 'and the server runs');

	restart_under($node, [], qw(t/lib/deny mbind KILL));
	is(status($node, 'active'), 't', 'mbind is not called without numa_interleave');
}

# Bindings as the kernel reports them, with flags in the mode.  The server is
# held to one CPU, and the masks are of that CPU's node and the next.
SKIP:
{
	skip $problem, 8 if $problem;
	need_module('fake_policy');

	my ($cpu) = slurp_file('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;
	my ($home) = map { /(\d+)$/ } glob "/sys/devices/system/cpu/cpu$cpu/node*";
	my ($here, $other, $both) = map { $_ << $home } 1, 2, 3;
	my ($bind, $balancing, $relative, $static) = (2, 1 << 13, 1 << 14, 1 << 15);

	for my $case (
		[ $bind, $other, $both, 0, 'a plain binding elsewhere' ],
		[ $bind | $balancing, $other, $both, 0, 'a balancing one elsewhere' ],
		[ $bind | $balancing, $here, $both, 1, 'a balancing one here' ],
		[ $bind | $static, $other, $both, 0, 'a static one elsewhere' ],
		[ $bind | $static, $both, $other, 0, 'a static one that the cpuset narrows' ],
		[ $bind | $relative, 1 << 1, $both, 0, 'a relative one elsewhere' ],
		[ $bind | $relative, 1 << 2, $both, 1, 'a relative one that wraps around' ],
		[ 1 | $static, $other, $both, 1, 'a mere preference for elsewhere' ])
	{
		my ($mode, $bound, $allowed, $usable, $name) = @$case;

		like(
			restart_under(
				$node,
				[qw(clocksweep_batch.numa_interleave=on shared_buffers=20011)],
				'taskset', '--cpu-list', $cpu, 'env',
				'LD_PRELOAD=' . pg_config('--pkglibdir') . '/fake_policy.so',
				"FAKE_POLICY=$mode $bound $allowed"),
			$usable
			? qr/interleaved the buffer pool over 1 NUMA node/
			: qr/could not interleave .*: no node has both CPUs and memory/,
			"$name " . ($usable ? 'leaves' : 'bars') . ' our node');
	}
}

# The manual's check must survive under the manual's filter.  These are the
# calls on memory in systemd's group @resources.
SKIP:
{
	skip $problem, 1 if $problem;
	skip 'needs a PostgreSQL 18 or later that was built with libnuma', 1
	  unless pg_config('--configure') =~ /--with-libnuma/;
	need_module('pg_buffercache');

	my $manual = slurp_file('docs/numa.md');
	my %allowed = map { $_ => 1 } map { split ' ' } $manual =~ /^SystemCallFilter=(.*)/m;
	my ($check) = $manual =~ /^```sql\n([^`]*pg_buffercache_numa[^`]*)/m;

	restart_under($node, [ @both, 'shared_buffers=20011' ],
		map { ('t/lib/deny', $_, 'KILL') }
		grep { !$allowed{$_} } qw(mbind migrate_pages move_pages set_mempolicy));
	like(($node->psql('postgres', $check))[1],
		qr/^\d+\|\d+$/m, "the manual's filter for systemd allows its check");
}
$node->stop;

my $stock = numa_node('stock', stock => 1, conf => join "\n", @both);
is(status($stock, 'active'), 'f', 'the sweep is inactive on a stock server');
is_placed($stock, 156, 'there too');

done_testing();
