-- From schema 1 to 2.

update opledger.head set schema_version = 2;

-- Every commit moves last_event, so this also stops a node of format 1 that is connected already.
create function opledger.refuse_format_1() returns trigger language plpgsql as $$
begin
  raise exception 'The ledger has been upgraded to store format 2. Use a newer opledger.';
end $$;
create trigger refuse_format_1 before update of last_event on opledger.head for each row
  when (current_setting('opledger.format', true) is distinct from '2') execute function opledger.refuse_format_1();

-- For analysts. A large value has a record of its own.
create or replace view opledger.operations as
  select j->>'id' as operation_id, j->>'tenant' as tenant, j->>'tool' as tool, j->>'status' as status,
         to_timestamp((j->>'opened_us')::numeric / 1e6) as created_at,
         to_timestamp((j->>'updated_at')::numeric / 1e3) as updated_at,
         (j->>'amount')::numeric as amount, j->>'currency' as currency, j->>'outcome_id' as outcome_id,
         j->>'resource' as resource, j->>'actor' as actor, j->>'request' as request,
         coalesce((j->>'attempts')::bigint, 0) as attempts,
         case when j->>'apart' like '%a%'
           then (select nullif(opledger.as_json(value), 'null') from opledger.records where key = 'b' || (j->>'id') || 'a')
           else j->'arguments' end as arguments,
         case when j->>'apart' like '%r%'
           then (select nullif(opledger.as_json(value), 'null') from opledger.records where key = 'b' || (j->>'id') || 'r')
           else j->'result' end as result
  from (select opledger.as_json(value) as j from opledger.records where key >= 'o' and key < 'p' offset 0) r;
