# Several sweepers at once, with nearly all buffers pinned and with all.
use strict;
use warnings FATAL => 'all';

use SweepAudit;
use SweepTest;
use Test::More;

my $node = start_audited_node('main',
	conf => "shared_buffers = 2003\nclocksweep_batch.adaptive = off");
restart_warm($node);    # there will be no buffer to read a catalog into
my ($pinner, @sweepers) =
  map { $node->background_psql('postgres', on_error_stop => 0) } 0 .. 3;

# Counts the attempts that found nothing, and dies of a victim not listed.
$node->safe_psql(
	'postgres', q{
CREATE FUNCTION failures(attempts int, spare int[]) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
	failed int := 0;
BEGIN
	FOR i IN 1..attempts LOOP
		BEGIN
			ASSERT probe_victims(1) <@ spare, 'a pinned buffer was chosen';
		EXCEPTION WHEN internal_error THEN
			ASSERT SQLERRM = 'no unpinned buffers available', SQLERRM;
			failed := failed + 1;
		END;
	END LOOP;
	RETURN failed;
END $$});

# Run it in all sweepers at once, with only the given buffers unpinned.
sub failures
{
	my ($attempts, @spare) = @_;
	my $spare = "'{" . join(',', @spare) . "}'";

	$pinner->query_safe("SELECT probe_pin_all($spare)");
	$_->query_until(qr/go\n/,
		"\\echo go\nSELECT failures($attempts, $spare) \\gset\n")
	  for @sweepers;
	my @results = map { $_->query_safe('SELECT :failures') } @sweepers;
	$pinner->query_safe('SELECT probe_unpin_all()');

	return "@results";
}

is(failures(3000, map { $_ * 100 } 1 .. 20),
	'0 0 0', '99% pinned: no sweeper gives up');
is(failures(3000, 1 .. 20), '0 0 0', 'nor with the free buffers side by side');

# From 19 on a victim is pinned, so sweepers that share one buffer may rightly
# find all pinned.  There they take turns.
if (server_major() < 19)
{
	is(failures(3000, 2003), '0 0 0', 'nor with a single free buffer');
}
else
{
	$pinner->query_safe("SELECT probe_pin_all('{2003}')");
	is(join(' ', map { $_->query_safe("SELECT failures(3000, '{2003}')") } @sweepers),
		'0 0 0', 'nor with a single free buffer');
	$pinner->query_safe('SELECT probe_unpin_all()');
}
ticks_add_up($node, 'after that');

my $scans = status($node, 'all_pinned_scans');
is(failures(300), '300 300 300', '100% pinned: every attempt fails');
is(status($node, "all_pinned_scans - $scans"),
	900, 'each after a look at all buffers');
is(failures(10, 1 .. 2003), '0 0 0', 'and none once the pins are gone');

$_->quit for $pinner, @sweepers;
stop_and_audit($node, 'after the errors');

done_testing();
