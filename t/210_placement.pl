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
$node->stop;

my $stock = numa_node('stock', stock => 1, conf => join "\n", @both);
is(status($stock, 'active'), 'f', 'the sweep is inactive on a stock server');
is_placed($stock, 156, 'there too');

done_testing();
