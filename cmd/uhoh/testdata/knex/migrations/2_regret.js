exports.up = async (knex) => {
  await knex('users').update({ name: knex.raw('upper(name)') });
  await knex.schema
    .alterTable('users', (t) => {
      t.dropColumn('email');
      t.boolean('active').notNullable().defaultTo(true);
    })
    .dropTable('posts')
    .createTable('notes', (t) => t.increments());
};

exports.down = () => Promise.reject(new Error('the data is gone'));
