exports.up = (knex) => knex.schema
  .createTable('users', (t) => {
    t.increments();
    t.string('email').notNullable().unique();
    t.string('name');
  })
  .createTable('posts', (t) => {
    t.increments();
    t.integer('user_id').references('users.id').onDelete('CASCADE');
    t.text('body');
  });

exports.down = (knex) => knex.schema.dropTable('posts').dropTable('users');
